package large;

import java.io.IOException;
import java.lang.management.ManagementFactory;

/** Lets a workload choose the moment of an attach. */
final class Attach {
    private Attach() {}

    /** With -Dcli=PATH and -Doptions=OPTIONS, has that command attach to this JVM. */
    static void ifAsked() throws IOException, InterruptedException {
        String cli = System.getProperty("cli");
        if (cli == null) return;
        String pid = ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
        int status = new ProcessBuilder(cli, "attach", pid, System.getProperty("options")).inheritIO().start().waitFor();
        if (status != 0) throw new IOException("the attach failed");
    }
}
