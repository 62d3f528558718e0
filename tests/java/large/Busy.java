package large;

import java.util.concurrent.locks.LockSupport;

/** Holds so many classes and a tenth as many threads, and handles a request now and then. Usage: Busy CLASSES. */
public final class Busy {
    public static void main(String[] args) throws Exception {
        Classes.main(args);
        for (int i = Integer.parseInt(args[0]) / 10; i > 0; i--) start(LockSupport::park);
        start(() -> {
            Threads.handle("/orders");
            LockSupport.parkNanos(1_000_000);
        });
        System.out.println("ready");
        System.in.read();
    }

    private static void start(Runnable step) {
        Thread thread = new Thread(() -> {
            while (true) step.run();
        });
        thread.setDaemon(true);
        thread.start();
    }
}
