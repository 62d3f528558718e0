package large;

import java.io.IOException;

/** Computes and allocates a fixed amount, at the end of stacks that all differ. Usage: Deep DEPTH. */
public final class Deep {
    static volatile Object sink;
    private static long calls;

    static void descend(int depth, long path) {
        calls++;
        if (depth == 0) {
            work(path);
        } else if ((path >> depth & 1) == 0) {
            descend(depth - 1, path);
        } else {
            detour(depth - 1, path);
        }
    }

    private static void detour(int depth, long path) {
        descend(depth, path);
    }

    private static void work(long value) {
        long[] block = new long[8192];
        for (int i = 0; i < 400_000; i++) block[i & 8191] = value = value * 31 + (value >>> 7);
        sink = block;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Attach.ifAsked();
        // Half of the steps take two frames.
        int steps = Integer.parseInt(args[0]) * 2 / 3;
        for (long round = 1; round <= 3000; round++) descend(steps, round * 0x9e3779b97f4a7c15L);
        System.out.println("RESULT calls=" + calls);
    }
}
