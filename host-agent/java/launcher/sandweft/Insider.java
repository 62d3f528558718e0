package sandweft;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.Collections;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * A throwaway class loader that holds {@link JdkAccess}. The JDK's packages are opened to it alone,
 * so the application gains no access that it did not have.
 */
final class Insider extends ClassLoader implements Consumer<BiFunction<String, Object, Object>> {
    private BiFunction<String, Object, Object> access;

    private Insider() {
        super(null);
    }

    static BiFunction<String, Object, Object> create(Instrumentation instrumentation)
            throws IOException, ClassNotFoundException {
        byte[] bytes = Library.resource("JdkAccess.bin");
        Insider insider = new Insider();
        // With the jar's domain, so that a security policy's grant to the jar covers it.
        Class<?> access = insider.defineClass(null, bytes, 0, bytes.length, Insider.class.getProtectionDomain());
        if (!"1.8".equals(System.getProperty("java.specification.version"))) {
            openJdkTo(access, instrumentation);
        }
        Class.forName(access.getName(), true, insider);
        return insider.access;
    }

    /** The class hands itself over as it is initialised. */
    @Override
    public void accept(BiFunction<String, Object, Object> instance) {
        access = instance;
    }

    private static void openJdkTo(Class<?> access, Instrumentation instrumentation) {
        Set<Module> insider = Collections.singleton(access.getModule());
        instrumentation.redefineModule(Object.class.getModule(), Collections.emptySet(),
                Collections.singletonMap("jdk.internal.misc", insider),
                Collections.singletonMap("java.lang", insider),
                Collections.emptySet(), Collections.emptyMap());
    }
}
