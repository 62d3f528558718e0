package profiled;

import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.atomic.LongAdder;

/** Starts 2,000 threads that each live for a moment. Prints their CPU time, and the kernel timers that are left. */
public final class Churn {
    public static void main(String[] args) throws Exception {
        LongAdder nanos = new LongAdder();
        Thread[] threads = new Thread[20];
        for (int wave = 0; wave < 100; wave++) {
            for (int t = 0; t < threads.length; t++) {
                long millis = t % 4 == 0 ? 1 : 0;
                threads[t] = new Thread(() -> {
                    Cpu.burn(millis);
                    nanos.add(Cpu.nanos());
                }, "brief");
                threads[t].start();
            }
            for (Thread thread : threads) thread.join();
        }
        long timers = Files.readAllLines(Paths.get("/proc/self/timers")).stream()
                .filter(line -> line.startsWith("ID:")).count();
        System.out.println("nanos=" + nanos + " timers=" + timers);
    }
}
