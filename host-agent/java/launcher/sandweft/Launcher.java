package sandweft;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.function.BiFunction;

/**
 * The {@code -javaagent} entry point: it loads the native library that the jar carries. It avoids
 * lambdas, which would add tens of milliseconds to start-up.
 */
public final class Launcher {
    private static final String HOOKS = "java.lang.SandweftHooks";

    private Launcher() {}

    public static void premain(String options, Instrumentation instrumentation) {
        try {
            start(options == null ? "" : options, instrumentation);
        } catch (Throwable failure) {
            // An exception that left premain would abort the JVM.
            Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
            System.err.println("sandweft: not started: " + (cause instanceof Refusal ? cause.getMessage() : cause));
        }
    }

    public static void agentmain(String options, Instrumentation instrumentation) {
        premain(options, instrumentation);
    }

    private static void start(String options, Instrumentation instrumentation)
            throws IOException, ReflectiveOperationException, Refusal {
        BiFunction<String, Object, Object> jdk = Insider.create(instrumentation);
        if (!hooksAreDefined()) {
            if (Boolean.TRUE.equals(jdk.apply("deniesNativeAccess", null))) {
                throw new Refusal("this JVM denies native access; add --enable-native-access=ALL-UNNAMED,"
                        + " or load libsandweft.so with -agentpath");
            }
            Library library = Library.forThisPlatform();
            jdk.apply("define", Library.resource("SandweftHooks.bin"));
            load(library, jdk);
        }
        jdk.apply("start", options);
    }

    private static void load(Library library, BiFunction<String, Object, Object> jdk) throws Refusal {
        StringBuilder obstacles = new StringBuilder();
        for (String parent : Library.candidateFolders()) {
            try {
                Path file = library.unpackUnder(parent);
                jdk.apply("load", file.toString());
                return;
            } catch (IOException | UnsatisfiedLinkError | IllegalArgumentException obstacle) {
                obstacles.append("; ").append(parent).append(": ").append(obstacle);
            }
        }
        throw new Refusal("no folder could hold the native library; name a writable one that allows execution with"
                + " -Dsandweft.tmpdir=DIR" + obstacles);
    }

    private static boolean hooksAreDefined() {
        try {
            Class.forName(HOOKS, false, null);
            return true;
        } catch (ClassNotFoundException absent) {
            return false;
        }
    }
}
