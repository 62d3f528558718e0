package large;

import java.io.IOException;
import java.lang.management.ManagementFactory;

/** Lets a workload choose the moment of an attach. */
final class Attach {
    private Attach() {}

    /**
     * With -Dcli=PATH and -Doptions=OPTIONS, has that command attach to this JVM. Without them it runs a command
     * that does nothing, since starting one has a cost too.
     */
    static void ifAsked() throws IOException, InterruptedException {
        String cli = System.getProperty("cli", "true");
        String pid = ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
        ProcessBuilder command = new ProcessBuilder(cli, "attach", pid, System.getProperty("options", ""));
        if (command.inheritIO().start().waitFor() != 0) throw new IOException("the attach failed");
    }
}
