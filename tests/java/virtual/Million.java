package virtual;

import java.util.concurrent.CountDownLatch;

/** Runs a million virtual threads that yield once and end, and prints how long that took. Usage: Million [COUNT]. */
public final class Million {
    private static final int BATCH = 10_000;

    static void step() {
        Thread.yield();
    }

    public static void main(String[] args) throws InterruptedException {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 1_000_000;
        long start = System.nanoTime();
        for (int batch = 0; batch < count / BATCH; batch++) {
            CountDownLatch done = new CountDownLatch(BATCH);
            for (int i = 0; i < BATCH; i++) {
                Thread.startVirtualThread(() -> {
                    step();
                    done.countDown();
                });
            }
            done.await();
        }
        System.out.println("RESULT ms=" + (System.nanoTime() - start) / 1_000_000 + " calls=" + count);
    }
}
