package virtual;

import java.util.concurrent.CountDownLatch;

/** Runs a million virtual threads that yield once and end, and prints how long that took. */
public final class Million {
    private static final int BATCH = 10_000;

    public static void main(String[] args) throws InterruptedException {
        long start = System.nanoTime();
        for (int batch = 0; batch < 100; batch++) {
            CountDownLatch done = new CountDownLatch(BATCH);
            for (int i = 0; i < BATCH; i++) {
                Thread.startVirtualThread(() -> {
                    Thread.yield();
                    done.countDown();
                });
            }
            done.await();
        }
        System.out.println("RESULT ms=" + (System.nanoTime() - start) / 1_000_000);
    }
}
