package profiled;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongSupplier;

/**
 * Waits for three kinds of lock in three methods, and prints the nanoseconds of each. The waits for the
 * reentrant lock are many and short. It also waits for a latch, which is not a lock.
 */
public final class LockSplit {
    private static final LockSplit MONITOR = new LockSplit();
    private static final Lock REENTRANT = new ReentrantLock();
    private static final ReentrantReadWriteLock READ_WRITE = new ReentrantReadWriteLock();

    private static long monitor() {
        long start = System.nanoTime();
        synchronized (MONITOR) {
            return System.nanoTime() - start;
        }
    }

    private static long reentrant() {
        return acquire(REENTRANT);
    }

    private static long readWrite() {
        return acquire(READ_WRITE.readLock());
    }

    private static long acquire(Lock lock) {
        long start = System.nanoTime();
        lock.lock();
        long waited = System.nanoTime() - start;
        lock.unlock();
        return waited;
    }

    private static final class Waiter extends Thread {
        private final LongSupplier task;
        private long waited;

        Waiter(LongSupplier task) {
            super("waiter");
            this.task = task;
        }

        @Override
        public void run() {
            waited = task.getAsLong();
        }

        /** Called with the lock held. */
        Waiter keepWaiting(long micros) {
            start();
            while (getState() == State.RUNNABLE) LockSupport.parkNanos(20_000);
            LockSupport.parkNanos(micros * 1000);
            return this;
        }

        long waited() throws InterruptedException {
            join();
            return waited;
        }
    }

    private static long contend(Lock held, LongSupplier task, long micros) throws InterruptedException {
        held.lock();
        Waiter waiter = new Waiter(task).keepWaiting(micros);
        held.unlock();
        return waiter.waited();
    }

    public static void main(String[] args) throws InterruptedException {
        long monitor = 0;
        long reentrant = 0;
        long readWrite = 0;
        for (int round = 0; round < 10; round++) {
            Waiter waiter;
            synchronized (MONITOR) {
                waiter = new Waiter(LockSplit::monitor).keepWaiting(90_000);
            }
            monitor += waiter.waited();
            readWrite += contend(READ_WRITE.writeLock(), LockSplit::readWrite, 45_000);
            for (int i = 0; i < 50; i++) reentrant += contend(REENTRANT, LockSplit::reentrant, 200);
        }
        new CountDownLatch(1).await(100, TimeUnit.MILLISECONDS);
        System.out.println("monitor=" + monitor + " reentrant=" + reentrant + " readWrite=" + readWrite);
    }
}
