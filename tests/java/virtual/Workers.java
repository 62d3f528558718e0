package virtual;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Virtual threads that compute, allocate, yield and wait for locks. Usage: Workers THREADS. */
public final class Workers {
    private static final Lock LOCK = new ReentrantLock();
    private static final LongAdder FINISHED = new LongAdder();
    private static volatile Object sink;

    private static long compute(int depth) {
        if (depth > 0) return compute(depth - 1) + 1;
        Thread.yield();
        long value = 1;
        for (int i = 0; i < 10_000; i++) value = value * value + i;
        sink = new long[] {value, 0, 0, 0, 0, 0, 0, 0};
        return value;
    }

    private static void work() {
        for (int i = 0; i < 20; i++) compute(i);
        LOCK.lock();
        try {
            compute(0);
        } finally {
            LOCK.unlock();
        }
        FINISHED.increment();
    }

    public static void main(String[] args) {
        try (ExecutorService threads =
                Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("worker").factory())) {
            for (int t = Integer.parseInt(args[0]); t > 0; t--) threads.execute(Workers::work);
        }
        System.out.println("finished=" + FINISHED);
    }
}
