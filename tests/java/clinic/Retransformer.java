package clinic;

import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;

/** An agent that has the JVM retransform a class, and changes nothing. */
public final class Retransformer {
    private static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static String retransform(Class<?> type) throws UnmodifiableClassException {
        instrumentation.retransformClasses(type);
        return "retransformed";
    }
}
