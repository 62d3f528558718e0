package profiled;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.concurrent.Semaphore;

/** One thread waits for a monitor, again and again. Each line of input ends a wait; "done" says that the next is on. */
public final class Waits {
    private static final Object MONITOR = new Object();
    private static final Semaphore TURNS = new Semaphore(0);
    private static final Semaphore ENTRIES = new Semaphore(0);

    private static void enterOverAndOver() {
        while (true) {
            TURNS.acquireUninterruptibly();
            synchronized (MONITOR) {
                ENTRIES.release();
            }
        }
    }

    public static void main(String[] args) throws IOException {
        Thread waiter = new Thread(Waits::enterOverAndOver, "waiter");
        waiter.setDaemon(true);
        waiter.start();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String state = "ready"; state != null; ENTRIES.acquireUninterruptibly()) {
            synchronized (MONITOR) {
                TURNS.release();
                while (waiter.getState() != Thread.State.BLOCKED) Thread.yield();
                System.out.println(state);
                state = input.readLine() == null ? null : "done waiting";
            }
        }
    }
}
