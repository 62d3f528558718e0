package profiled;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Uses known amounts of CPU time. */
final class Cpu {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static volatile long sink;

    private Cpu() {}

    static long nanos() {
        return THREADS.getCurrentThreadCpuTime();
    }

    /** Small enough to be inlined, and with no safepoint in it. */
    private static long mix(long value) {
        value = value * value + 1;
        value = value * value + 3;
        return value * value + 5;
    }

    private static long loop(long value) {
        for (int i = 0; i < 20_000; i++) value = mix(value);
        return value;
    }

    /** Returns the nanoseconds that it really used. */
    static long burn(long millis) {
        long start = nanos();
        while (nanos() - start < millis * 1_000_000) {
            // Reading the clock lets the scheduler switch threads between its ticks, where timers are checked.
            for (int i = 0; i <= millis * 2; i++) sink = loop(sink);
        }
        return nanos() - start;
    }
}
