package virtual;

import java.util.ArrayList;
import java.util.List;

/** After a line of stdin, starts 10,000 virtual threads. Each is named for how often it calls `inner`. */
public final class Named {
    static void outer(int times) {
        try {
            for (int i = 0; i < times; i++) Sleepers.inner();
        } catch (InterruptedException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }

    public static void main(String[] args) throws Exception {
        outer(1);
        System.out.println("ready");
        System.in.read();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) {
            int times = 1 + i % 3;
            threads.add(Thread.ofVirtual().name(String.valueOf(times)).start(() -> outer(times)));
        }
        for (Thread thread : threads) thread.join();
        System.out.println("done all");
        System.in.readAllBytes();
    }
}
