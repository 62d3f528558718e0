package app;

/** Starts threads in waves; each calls `work` and ends. Usage: Waves WAVES THREADS CALLS. */
public final class Waves {
    static int work(int value) {
        return value + 1;
    }

    public static void main(String[] args) throws InterruptedException {
        int calls = Integer.parseInt(args[2]);
        Thread[] threads = new Thread[Integer.parseInt(args[1])];
        for (int wave = Integer.parseInt(args[0]); wave > 0; wave--) {
            for (int t = 0; t < threads.length; t++) {
                threads[t] = new Thread(() -> {
                    for (int i = 0; i < calls; i++) work(i & 1);
                });
                threads[t].start();
            }
            for (Thread thread : threads) thread.join();
        }
    }
}
