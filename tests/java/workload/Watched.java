package workload;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Has a tool attach to it and watch the first argument of workload.CallCost.target, once.
 * Usage: Watched attach|calls [COMMAND...], where the word PID stands for this process.
 * "attach" prints the time to the first result and the heap in use; "calls" runs CallCost under the watch.
 */
public final class Watched {
    private static final String SEEN = "/seen-by-the-watch";

    public static void main(String[] args) throws IOException, InterruptedException {
        String pid = ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
        List<String> command = new ArrayList<>();
        for (int i = 1; i < args.length; i++) command.add(args[i].equals("PID") ? pid : args[i]);
        Thread caller = new Thread(Watched::callForEver);
        caller.setDaemon(true);
        CallCost.target("", 0);
        boolean timesAttach = args[0].equals("attach");
        if (timesAttach) caller.start();
        // By then the JVM is no longer one that has only just been launched.
        Thread.sleep(500);

        long start = System.nanoTime();
        Process tool = command.isEmpty() ? null : new ProcessBuilder(command).redirectErrorStream(true).start();
        BufferedReader output = tool == null ? null : new BufferedReader(new InputStreamReader(tool.getInputStream()));
        if (!timesAttach) {
            await(output, ".*(woven in|Affect\\().*");
            CallCost.main(new String[] {"1", "300000"});
            caller.start();
        }
        await(output, ".*\\W" + SEEN + "[]\"].*");
        long elapsed = System.nanoTime() - start;
        if (tool != null) tool.waitFor();
        System.gc();
        // As the collection left it. Any thread that allocates afterwards takes megabytes at once.
        long heap = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getCollectionUsage() != null) heap += pool.getCollectionUsage().getUsed();
        }
        System.out.println("RESULT first_result_ms=" + elapsed / 1e6 + " heap_kb=" + heap / 1024);
        System.exit(0);
    }

    private static void callForEver() {
        while (true) {
            CallCost.target(SEEN, 42);
            LockSupport.parkNanos(1_000_000);
        }
    }

    private static void await(BufferedReader output, String pattern) throws IOException {
        if (output == null) return;
        for (String line; (line = output.readLine()) != null; ) {
            if (line.matches(pattern)) return;
            System.err.println(line);
        }
        throw new IllegalStateException("the tool ended before a line matched " + pattern);
    }
}
