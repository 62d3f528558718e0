package profiled;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Allocates objects of four sizes, each in a method of its own, and prints the bytes of each. */
public final class AllocationSplit {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static volatile Object sink;

    private static final class Point {
        private long x;
        private long y;
    }

    private static void tiny() {
        for (int i = 0; i < 10_000_000; i++) sink = new Point();
    }

    private static void middling() {
        for (int i = 0; i < 200_000; i++) sink = new byte[1000];
    }

    private static void large() {
        for (int i = 0; i < 8_000; i++) sink = new int[6_000];
    }

    private static void huge() {
        for (int i = 0; i < 50; i++) sink = new long[250_000];
    }

    @SuppressWarnings("deprecation")
    private static void measure(String name, Runnable work) {
        long id = Thread.currentThread().getId();
        long before = THREADS.getThreadAllocatedBytes(id);
        work.run();
        System.out.println(name + "=" + (THREADS.getThreadAllocatedBytes(id) - before));
    }

    public static void main(String[] args) {
        measure("tiny", AllocationSplit::tiny);
        measure("middling", AllocationSplit::middling);
        measure("large", AllocationSplit::large);
        measure("huge", AllocationSplit::huge);
    }
}
