package workload;

import java.lang.instrument.Instrumentation;

/** The least that a Java agent can be. */
public final class EmptyAgent {
    public static void premain(String options, Instrumentation instrumentation) {}
}
