package app;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** Keeps a thread in each state. A line on stdin makes "mover" take a new name and wait somewhere else. */
public final class States {
    private static final Object HELD = new Object();
    private static final Semaphore MOVE = new Semaphore(0);
    private static volatile long sink;

    static void sleep() {
        while (true) LockSupport.parkNanos(Long.MAX_VALUE / 2);
    }

    static void park(int depth) {
        if (depth > 0) park(depth - 1);
        while (true) LockSupport.park();
    }

    static void block() {
        synchronized (HELD) {
            sink++;
        }
    }

    static void spin() {
        while (true) sink++;
    }

    static void move() {
        MOVE.acquireUninterruptibly();
        Thread.currentThread().setName("moved");
        sleep();
    }

    private static void start(String name, Thread.State wanted, Runnable task) throws InterruptedException {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() != wanted) Thread.sleep(1);
    }

    public static void main(String[] args) throws InterruptedException, IOException {
        synchronized (HELD) {
            start("sleeper", Thread.State.TIMED_WAITING, States::sleep);
            start("parker", Thread.State.WAITING, () -> park(2000));
            start("blocked", Thread.State.BLOCKED, States::block);
            start("mover", Thread.State.WAITING, States::move);
            start("spinner", Thread.State.RUNNABLE, States::spin);
            System.out.println("ready");
            while (System.in.read() >= 0) MOVE.release();
        }
    }
}
