package sandweft;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.function.BiFunction;

/**
 * The {@code -javaagent} entry point: it loads the native library that the jar carries. It avoids
 * lambdas and reflective calls, which would add tens of milliseconds to start-up.
 */
public final class Launcher {
    private static final String HOOKS = "java.lang.SandweftHooks";

    private Launcher() {}

    public static void premain(String options, Instrumentation instrumentation) {
        try {
            start(options == null ? "" : options, instrumentation);
        } catch (Throwable failure) {
            // An exception that left premain would abort the JVM.
            System.err.println("sandweft: not started: " + explain(failure));
        }
    }

    private static String explain(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SecurityException) {
                // A class may always find itself, but may not ask for its code source.
                String jar = String.valueOf(Launcher.class.getResource("Launcher.class")).replaceAll("^jar:|!/.*", "");
                return "the SecurityManager forbids it; load libsandweft.so with -agentpath, or add this to the"
                        + " policy file: grant codeBase \"" + jar + "\" { permission java.security.AllPermission; };";
            }
        }
        Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
        return cause instanceof Refusal ? cause.getMessage() : String.valueOf(cause);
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
            Path file = null;
            try {
                file = library.unpackUnder(parent);
                jdk.apply("load", file.toString());
                return;
            } catch (IOException | UnsatisfiedLinkError | IllegalArgumentException obstacle) {
                obstacles.append("; ").append(parent).append(": ").append(obstacle);
                if (file != null) {
                    // A copy that will not load is of no use, and one would be left in every folder.
                    file.toFile().delete();
                    file.getParent().toFile().delete();
                }
            }
        }
        throw new Refusal("the native library could be loaded from no folder; name a writable one that allows"
                + " execution with -Dsandweft.tmpdir=DIR" + obstacles);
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
