package exhibit;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.Scanner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** A JVM with something to see: a deadlock, a jam, a busy thread, live objects and a class in a loader of its own. */
public final class Exhibit {
    private static final ReentrantLock GATE = new ReentrantLock();
    static final int LIMIT = 42;
    static Basket basket = new Basket();
    static Object isolated;
    static volatile boolean spinning;

    public static void main(String[] args) throws Exception {
        CountDownLatch bothHold = new CountDownLatch(2);
        Object left = new Object();
        Object right = new Object();
        start("left-first", () -> cross(left, right, bothHold));
        start("right-first", () -> cross(right, left, bothHold));
        GATE.lock();
        for (int i = 0; i < 3; i++) start("queued-" + i, GATE::lock);
        start("sleeper", () -> {
            while (!Thread.currentThread().isInterrupted()) LockSupport.park();
            System.out.println("interrupted");
        });
        URL classes = Exhibit.class.getProtectionDomain().getCodeSource().getLocation();
        isolated = new URLClassLoader(new URL[] {classes}, null)
                .loadClass("exhibit.Greeter").getConstructor().newInstance();
        while (GATE.getQueueLength() < 3 || bothHold.getCount() > 0) Thread.sleep(1);

        System.out.println("ready");
        for (Scanner stdin = new Scanner(System.in); stdin.hasNextLine(); ) {
            spinning = stdin.nextLine().equals("spin");
            if (spinning) start("spinner", Exhibit::spin);
            System.out.println("done " + isolated + " " + Basket.sideEffects);
        }
    }

    private static void spin() {
        while (spinning) Math.sqrt(2);
    }

    private static void cross(Object first, Object second, CountDownLatch bothHold) {
        synchronized (first) {
            bothHold.countDown();
            while (bothHold.getCount() > 0) Thread.yield();
            synchronized (second) {
                throw new AssertionError("the two threads deadlock");
            }
        }
    }

    private static void start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }
}
