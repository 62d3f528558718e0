package profiled;

import java.io.IOException;

/** Two threads compute, allocate and wait for each other until stdin is closed. */
public final class Steady {
    private static volatile Object sink;

    private static void work() {
        while (true) {
            synchronized (Steady.class) {
                Cpu.burn(2);
                sink = new byte[100_000];
                try {
                    Thread.sleep(5);
                } catch (InterruptedException e) {
                    return;
                }
            }
        }
    }

    public static void main(String[] args) throws IOException {
        for (int t = 0; t < 2; t++) {
            Thread thread = new Thread(Steady::work, "steady-" + t);
            thread.setDaemon(true);
            thread.start();
        }
        System.out.println("ready");
        while (System.in.read() >= 0) continue;
    }
}
