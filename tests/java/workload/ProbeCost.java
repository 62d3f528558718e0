package workload;

import java.util.Arrays;

/** As CallCost, but in bursts with pauses between, in which a probe's thread catches up. Probe CallCost.target. */
public final class ProbeCost {
    private static final int BURSTS = 50;
    static volatile int sink;

    public static void main(String[] args) throws InterruptedException {
        int calls = Integer.parseInt(args[0]);
        String[] paths = new String[64];
        for (int i = 0; i < paths.length; i++) paths[i] = "/warehouse/trips/part-" + i + ".parquet";
        double[] nanos = new double[BURSTS];
        // Time for the probe to be compiled.
        Thread.sleep(2000);
        for (int burst = 0; burst < BURSTS; burst++) {
            long start = System.nanoTime();
            loop(paths, calls);
            nanos[burst] = (System.nanoTime() - start) / (double) calls;
            Thread.sleep(100);
        }
        Arrays.sort(nanos);
        System.out.println("RESULT ns_per_call=" + nanos[BURSTS / 2] + " calls=" + (long) BURSTS * calls);
    }

    private static void loop(String[] paths, int calls) {
        int x = 1;
        for (int i = 0; i < calls; i++) x = CallCost.target(paths[i & 63], x);
        sink = x;
    }
}
