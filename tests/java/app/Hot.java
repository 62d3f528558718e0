package app;

import java.util.concurrent.ThreadLocalRandom;

/** Calls short methods very often, in the pattern that its argument names. Prints what it did. */
public final class Hot {
    private static final int CALLS = 100_000_000;
    private static final long SECOND = 1_000_000_000L;
    static long sink;

    static int tiny(int i) throws InterruptedException {
        if (i == CALLS - 1000) Thread.sleep(50);
        if (i == CALLS - 500) throw new InterruptedException();
        return i + 1;
    }

    static long work(long x, int steps) {
        return churn(x, steps);
    }

    /** Each step waits for the last, so its time does not depend on the code around it. */
    private static long churn(long x, int steps) {
        for (int i = 0; i < steps; i++) x = (x ^ x >>> 7) * 0x9e3779b97f4a7c15L;
        return x;
    }

    private static int stepsIn(int nanos) {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 300; round++) {
            long start = System.nanoTime();
            sink = churn(sink | 1, 50_000);
            best = Math.min(best, System.nanoTime() - start);
        }
        return (int) (nanos * 50_000L / best);
    }

    /** One call in 128 is slow: at random, or every 128th. */
    private static void run(long nanos, int fast, int slow, boolean periodic) {
        long start = System.nanoTime();
        long calls = 0;
        long x = 1;
        while (System.nanoTime() - start < nanos) {
            int chosen = periodic ? 0 : ThreadLocalRandom.current().nextInt(128);
            for (int i = 0; i < 128; i++) x = work(x, i == chosen ? slow : fast);
            calls += 128;
        }
        sink = x;
        System.out.println("calls=" + calls + " millis=" + (System.nanoTime() - start) / 1e6);
    }

    public static void main(String[] args) {
        if (args[0].equals("stall")) {
            for (int i = 0; i < CALLS; i++) {
                try {
                    sink += tiny(i);
                } catch (InterruptedException expected) {
                }
            }
            return;
        }
        int fast = stepsIn(150);
        if (args[0].equals("slowing")) {
            run(2 * SECOND, 1, 1, true);
            run(SECOND, 100 * fast, 100 * fast, true);
        } else {
            run(3 * SECOND, fast, 50 * fast, args[0].equals("periodic"));
        }
    }
}
