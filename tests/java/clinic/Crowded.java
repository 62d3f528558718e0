package clinic;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntSupplier;
import java.util.logging.Logger;

/** Has many classes, loggers and threads. The threads all wait for a lock that main holds. */
public final class Crowded extends ClassLoader {
    private static final int CLASSES = 12_000;
    private static final int THREADS = 500;
    private static final ReentrantLock GATE = new ReentrantLock();
    private static final List<Object> KEPT = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        Crowded loader = new Crowded();
        String base = template("Base00000");
        String leaf = template("Leaf00000");
        for (int i = 1; i <= CLASSES / 2; i++) {
            String number = Integer.toString(100_000 + i).substring(1);
            loader.define(base.replace("00000", number));
            KEPT.add(loader.define(leaf.replace("00000", number)).getConstructor().newInstance());
            KEPT.add(Logger.getLogger("crowd.base" + number));
            KEPT.add(Logger.getLogger("crowd.leaf" + number));
        }
        GATE.lock();
        for (int i = 0; i < THREADS; i++) {
            Thread thread = new Thread(null, GATE::lock, "queued-" + i, 256 << 10);
            thread.setDaemon(true);
            thread.start();
        }
        while (GATE.getQueueLength() < THREADS) Thread.sleep(1);
        System.out.println("ready");
        while (System.in.read() >= 0) System.out.println("done " + ((IntSupplier) KEPT.get(0)).getAsInt());
    }

    private static String template(String name) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = Crowded.class.getResourceAsStream("Crowded$" + name + ".class")) {
            for (int next; (next = in.read()) >= 0; ) bytes.write(next);
        }
        return bytes.toString("ISO-8859-1");
    }

    private Class<?> define(String text) {
        return defineClass(null, text.getBytes(StandardCharsets.ISO_8859_1), 0, text.length());
    }

    public abstract static class Base00000 implements IntSupplier {}

    public static final class Leaf00000 extends Base00000 {
        @Override
        public int getAsInt() {
            return 7;
        }
    }
}
