package sandweft;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import jdk.internal.misc.Unsafe;
import jdk.internal.misc.VM;

/** The few things that need the JDK's internals. It sees no other class of ours, hence the plain interface. */
public final class JdkAccess implements BiFunction<String, Object, Object> {
    private static final String HOOKS = "java.lang.SandweftHooks";
    private static final String DENIAL_FLAG = "--illegal-native-access=";
    private static final boolean HAS_MODULES = !"1.8".equals(System.getProperty("java.specification.version"));

    static {
        handOver();
    }

    @SuppressWarnings("unchecked")
    private static void handOver() {
        ((Consumer<Object>) JdkAccess.class.getClassLoader()).accept(new JdkAccess());
    }

    @Override
    public Object apply(String action, Object argument) {
        try {
            switch (action) {
                case "deniesNativeAccess":
                    return deniesNativeAccess();
                case "define":
                    return define((byte[]) argument);
                default:
                    Method method = Class.forName(HOOKS, true, null).getDeclaredMethod(action, String.class);
                    method.setAccessible(true);
                    return method.invoke(null, argument);
            }
        } catch (ReflectiveOperationException failure) {
            if (failure instanceof InvocationTargetException && failure.getCause() instanceof Error) {
                throw (Error) failure.getCause();
            }
            throw new IllegalStateException(failure.getCause() == null ? failure : failure.getCause());
        }
    }

    /** The hooks class could load a library regardless, being part of java.base; the operator's word comes first. */
    private static boolean deniesNativeAccess() throws ReflectiveOperationException {
        if (!HAS_MODULES) {
            return false;
        }
        boolean denies = false;
        String[] arguments = VM.getRuntimeArguments();
        // It is null in a JVM that was given no options.
        for (String argument : arguments == null ? new String[0] : arguments) {
            if (argument.startsWith(DENIAL_FLAG)) {
                denies = argument.equals(DENIAL_FLAG + "deny");
            }
        }
        if (!denies) {
            return false;
        }
        return !(Boolean) Module.class.getMethod("isNativeAccessEnabled").invoke(JdkAccess.class.getModule());
    }

    private static Object define(byte[] bytes) throws ReflectiveOperationException {
        if (HAS_MODULES) {
            return Unsafe.getUnsafe().defineClass(HOOKS, bytes, 0, bytes.length, null, null);
        }
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Object unsafe = instance.get(null);
        return unsafe.getClass()
                .getMethod("defineClass", String.class, byte[].class, int.class, int.class, ClassLoader.class,
                        ProtectionDomain.class)
                .invoke(unsafe, HOOKS, bytes, 0, bytes.length, null, null);
    }
}
