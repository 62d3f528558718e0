package virtual;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Virtual threads that sleep inside nested methods, and so leave them on another carrier. */
public final class Sleepers {
    static void inner() throws InterruptedException {
        Thread.sleep(5);
    }

    static int outer(int parity) throws InterruptedException {
        inner();
        inner();
        return parity;
    }

    public static void main(String[] args) {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 10_000; i++) {
                int parity = i & 1;
                threads.submit(() -> outer(parity));
            }
        }
    }
}
