package app;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Uses known amounts of heap, direct memory, threads and disk, prints the JVM's own figures, and waits on stdin. */
public final class Usage {
    static byte[] heap = new byte[16_000_000];
    static ByteBuffer direct = ByteBuffer.allocateDirect(3_000_000);

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < 3; i++) System.gc();
        for (int i = 0; i < 20; i++) new Thread().start();
        Files.write(Paths.get("written"), new byte[1_000_000]);
        System.out.println("heap_max=" + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getMax());
        System.out.println("threads_started=" + ManagementFactory.getThreadMXBean().getTotalStartedThreadCount());
        System.out.println("cpu_nanos=" + ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime());
        System.out.println("ready");
        System.in.read();
    }
}
