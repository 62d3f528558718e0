package sandweft;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * A throwaway class loader that holds {@link JdkAccess}. The JDK's packages are opened to it alone,
 * so the application gains no access that it did not have.
 */
final class Insider extends ClassLoader {
    private Insider() {
        super(null);
    }

    @SuppressWarnings("unchecked")
    static BiFunction<String, Object, Object> create(Instrumentation instrumentation)
            throws IOException, ReflectiveOperationException {
        byte[] bytes = Library.resource("JdkAccess.bin");
        // With the jar's domain, so that a security policy's grant to the jar covers it.
        Class<?> access = new Insider().defineClass(null, bytes, 0, bytes.length, Insider.class.getProtectionDomain());
        if (!"1.8".equals(System.getProperty("java.specification.version"))) {
            openJdkTo(access, instrumentation);
        }
        return (BiFunction<String, Object, Object>) access.getConstructor().newInstance();
    }

    /** By reflection, because this class is compiled for JDK 8. */
    private static void openJdkTo(Class<?> access, Instrumentation instrumentation)
            throws ReflectiveOperationException {
        Method getModule = Class.class.getMethod("getModule");
        Set<Object> insider = Collections.singleton(getModule.invoke(access));
        Instrumentation.class
                .getMethod("redefineModule", getModule.getReturnType(),
                        Set.class, Map.class, Map.class, Set.class, Map.class)
                .invoke(instrumentation, getModule.invoke(Object.class), Collections.emptySet(),
                        Collections.singletonMap("jdk.internal.misc", insider),
                        Collections.singletonMap("java.lang", insider),
                        Collections.emptySet(), Collections.emptyMap());
    }
}
