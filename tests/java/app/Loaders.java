package app;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.LongUnaryOperator;

/**
 * Runs hot code in throwaway loaders that, like OSGi's, see nothing outside java.*, and collects each.
 * Usage: Loaders COUNT.
 */
public final class Loaders {
    private static final String PLUGIN = "app.Loaders$Plugin";

    /** Spins for the given nanoseconds. */
    public static final class Plugin implements LongUnaryOperator {
        private static long spin(Object owner, long nanos) {
            long end = System.nanoTime() + nanos;
            while (System.nanoTime() < end) continue;
            return 1;
        }

        @Override
        public long applyAsLong(long nanos) {
            return spin(this, nanos);
        }

        @Override
        public String toString() {
            return "plugin";
        }
    }

    private static final class Isolated extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("java.")) return Class.forName(name, false, null);
            if (!name.equals(PLUGIN)) throw new ClassNotFoundException(name);
            try {
                String file = name.replace('.', '/') + ".class";
                byte[] bytes = Files.readAllBytes(Paths.get(System.getProperty("java.class.path"), file));
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    private static WeakReference<ClassLoader> runOne() throws ReflectiveOperationException {
        ClassLoader loader = new Isolated();
        ((LongUnaryOperator) loader.loadClass(PLUGIN).getConstructor().newInstance()).applyAsLong(5_000_000);
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws ReflectiveOperationException, InterruptedException {
        int count = Integer.parseInt(args[0]);
        for (int i = 0; i < count; i++) {
            WeakReference<ClassLoader> loader = runOne();
            for (System.gc(); loader.get() != null; System.gc()) Thread.sleep(10);
        }
        System.out.println("collected=" + count);
    }
}
