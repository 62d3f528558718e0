package shop;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;

/** What comes and goes beside the requests: threads, class loaders, connections, files and a tenant's calls. */
final class Churn {
    static final int THREADS = 8;
    private static final int HOT_CALLS = 1_000_000;
    private static final int ROUNDS_PER_BURST = 40;

    /** Of the newest loader. */
    volatile LongUnaryOperator tariff;
    long rounds;
    long hotCalls;

    private final Queue<WeakReference<ClassLoader>> loaders = new ConcurrentLinkedQueue<>();
    private final List<byte[]> contended = new ArrayList<>();
    private final ThreadFactory[] factories;

    Churn(boolean hasVirtualThreads) throws Exception {
        ThreadFactory platform = Thread::new;
        factories = new ThreadFactory[] {platform, hasVirtualThreads ? virtualThreads() : platform};
        replaceTariff();
    }

    private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    void round(int port) throws Exception {
        replaceTariff();
        runThreads();
        emptyOrders();
        writeAndRead();
        serveTenant();
        Shop.get(port, "/sorry", 200);
        if (rounds++ % ROUNDS_PER_BURST == 0) burst();
    }

    /** Those that have not been collected. */
    int liveLoaders() {
        loaders.removeIf(loader -> loader.get() == null);
        return loaders.size();
    }

    private void replaceTariff() throws Exception {
        URL classes = Churn.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null)) {
            tariff = (LongUnaryOperator) loader.loadClass("shop.Tariff").getConstructor().newInstance();
            loaders.add(new WeakReference<>(loader));
        }
    }

    private void runThreads() throws InterruptedException {
        Thread[] threads = new Thread[THREADS];
        Arrays.setAll(threads, index -> factories[index % 2].newThread(() -> errand(index)));
        for (Thread thread : threads) {
            thread.setName("errand-" + thread.hashCode());
            thread.start();
        }
        for (Thread thread : threads) thread.join();
        if (contended.size() != THREADS) throw new AssertionError(contended.size() + " errands were run");
        contended.clear();
    }

    private void errand(int index) {
        tariff.applyAsLong(index);
        synchronized (contended) {
            contended.add(new byte[32 << 10]);
            LockSupport.parkNanos(500_000);
        }
    }

    /** On a connection of its own. Otherwise imports would fill the heap. */
    private static void emptyOrders() throws SQLException {
        try (Connection connection = DriverManager.getConnection(Shop.POOL.getJdbcUrl());
                Statement statement = connection.createStatement()) {
            statement.execute("DELETE FROM orders");
        }
    }

    private void writeAndRead() throws IOException {
        byte[] text = Long.toString(rounds).getBytes("US-ASCII");
        Path file = Files.write(Paths.get("round-" + rounds), text);
        if (!Arrays.equals(Files.readAllBytes(file), text)) throw new AssertionError(file + " has changed");
        Files.delete(file);
    }

    /** By reflection, since each folder of programs is compiled alone. */
    private static void serveTenant() throws ReflectiveOperationException {
        Class<?> service = Class.forName("tenants.Host$Service");
        Object arcade = Class.forName("tenants.games.Arcade").getConstructor().newInstance();
        Object ledger = Class.forName("tenants.bank.Ledger").getConstructor(service).newInstance(arcade);
        Method serve = service.getMethod("serve", Object.class);
        serve.invoke(ledger, Class.forName("tenants.bank.Account").getConstructor().newInstance());
    }

    /** Calls a tiny method so often that it may turn hot, and then cools. */
    private void burst() {
        long sum = 0;
        for (int call = 0; call < HOT_CALLS; call++) sum += tiny(call);
        if (sum != HOT_CALLS / 2) throw new AssertionError("the sum is " + sum);
        hotCalls += HOT_CALLS;
    }

    private static int tiny(int value) {
        return value & 1;
    }
}
