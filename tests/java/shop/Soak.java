package shop;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.tomcat.util.modeler.Registry;

/**
 * The shop with {@link Churn} beside it, until its input ends. It adds /soak/quote/ITEM, whose answer can be checked,
 * and /soak/vitals. -Dvirtual=true uses virtual threads.
 */
public final class Soak extends HttpServlet {
    private static final long serialVersionUID = 1;
    private static final int ROUND_MILLIS = 250;
    private static Churn churn;

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        // JDK 8's own code fails -Xcheck:jni if the bean server starts, or a program has arguments.
        Registry.disableRegistry();
        boolean isVirtual = Boolean.getBoolean("virtual");
        churn = new Churn(isVirtual);
        int port = Shop.open(isVirtual);
        Shop.add("/soak/*", new Soak());
        CountDownLatch closing = new CountDownLatch(1);
        new Thread(() -> awaitEndOfInput(closing), "input").start();
        System.out.println("ready " + port);
        while (!closing.await(ROUND_MILLIS, TimeUnit.MILLISECONDS)) churn.round(port);
        Shop.close();
        System.out.println("RESULT rounds=" + churn.rounds + " errands=" + churn.rounds * Churn.THREADS
                + " hot_calls=" + churn.hotCalls);
    }

    private static void awaitEndOfInput(CountDownLatch closing) {
        try {
            while (System.in.read() >= 0) continue;
        } catch (IOException failure) {
            throw new AssertionError(failure);
        }
        closing.countDown();
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String path = request.getPathInfo();
        String answer;
        try {
            answer = path.equals("/vitals") ? vitals() : quote(Long.parseLong(path.substring("/quote/".length())));
        } catch (IllegalStateException soldOut) {
            answer = soldOut.getMessage();
        }
        response.getWriter().print(answer);
    }

    private static String quote(long item) {
        if (item % 7 == 0) throw new IllegalStateException("sold out");
        return Long.toString(churn.tariff.applyAsLong(item));
    }

    /** What is left after a collection: kB of heap, kB outside it, throwaway loaders, and kB from malloc. */
    private static String vitals() {
        System.gc();
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        long heap = memory.getHeapMemoryUsage().getUsed();
        return heap / 1024 + " " + memory.getNonHeapMemoryUsage().getCommitted() / 1024 + " " + churn.liveLoaders()
                + " " + mallocBytes() / 1024;
    }

    private static native long mallocBytes();
}
