package large;

import java.io.IOException;
import java.util.concurrent.Semaphore;

/** A pool whose threads take turns at 3,000 short requests, a millisecond apart. Usage: Threads COUNT. */
public final class Threads {
    private static final int REQUESTS = 3000;
    private static final Semaphore READY = new Semaphore(0);
    private static final Semaphore WAITING = new Semaphore(0, true);
    private static final Semaphore DONE = new Semaphore(0);
    static volatile long sink;

    static void handle(String path) {
        long value = path.length();
        for (int i = 0; i < 30_000; i++) value = value * 31 + (value >>> 7);
        sink = value;
    }

    private static void serve(int depth) {
        if (depth > 0) serve(depth - 1);
        READY.release();
        while (true) {
            WAITING.acquireUninterruptibly();
            handle("/orders");
            DONE.release();
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        int count = Integer.parseInt(args[0]);
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(() -> serve(30), "pool-" + i);
            thread.setDaemon(true);
            thread.start();
        }
        READY.acquire(count);
        Attach.ifAsked();
        for (int i = 0; i < REQUESTS; i++) {
            WAITING.release();
            Thread.sleep(1);
        }
        DONE.acquire(REQUESTS);
        System.out.println("RESULT calls=" + REQUESTS);
    }
}
