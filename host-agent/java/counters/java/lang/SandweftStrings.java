package java.lang;

import java.lang.reflect.Field;
import jdk.internal.misc.Unsafe;

/**
 * The argument hook from JDK 11 on. It copies a short Latin-1 string to native memory itself, which
 * saves three calls from native code back into the JVM; every other value goes on to {@link SandweftHooks}.
 */
public final class SandweftStrings {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long FIRST_BYTE = firstByte();

    private SandweftStrings() {}

    public static void objectArgument(Object value, int site) {
        if (value instanceof String && ((String) value).coder() == String.LATIN1) {
            byte[] bytes = ((String) value).value();
            int length = bytes.length;
            long scratch = length <= SandweftCounters.SCRATCH_BYTES ? SandweftCounters.scratch() : 0;
            if (scratch != 0) {
                copy(bytes, scratch);
                SandweftHooks.copiedArgument(scratch, length, site);
                return;
            }
        }
        SandweftHooks.objectArgument(value, site);
    }

    private static void copy(byte[] bytes, long to) {
        long last = bytes.length - 8L;
        if (last < 0) {
            for (int at = 0; at < bytes.length; at++) UNSAFE.putByte(null, to + at, bytes[at]);
            return;
        }
        for (long at = 0; at < last; at += 8) UNSAFE.putLong(null, to + at, UNSAFE.getLong(bytes, FIRST_BYTE + at));
        UNSAFE.putLong(null, to + last, UNSAFE.getLong(bytes, FIRST_BYTE + last));
    }

    /** Initialises this class while no JDK method is woven yet. */
    private static void bind() {}

    /** The constant is an int in some releases and a long in others. Field.getLong would take milliseconds. */
    private static long firstByte() {
        try {
            Field field = Unsafe.class.getDeclaredField("ARRAY_BYTE_BASE_OFFSET");
            Object base = UNSAFE.staticFieldBase(field);
            long offset = UNSAFE.staticFieldOffset(field);
            return field.getType() == long.class ? UNSAFE.getLong(base, offset) : UNSAFE.getInt(base, offset);
        } catch (ReflectiveOperationException absent) {
            throw new IllegalStateException(absent);
        }
    }
}
