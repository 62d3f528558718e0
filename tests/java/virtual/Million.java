package virtual;

import java.util.concurrent.CountDownLatch;

/**
 * Runs a million virtual threads that yield once and end, and prints how long that took. An argument makes it that
 * many hundredths of a million.
 */
public final class Million {
    private static final int BATCH = 10_000;

    public static void main(String[] args) throws InterruptedException {
        int batches = args.length > 0 ? Integer.parseInt(args[0]) : 100;
        long start = System.nanoTime();
        for (int batch = 0; batch < batches; batch++) {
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
