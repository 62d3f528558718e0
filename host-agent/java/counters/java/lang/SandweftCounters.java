package java.lang;

import sun.misc.Unsafe;

/**
 * The hooks of {@code timing=auto}. A hot method's call is counted here, in native memory, without
 * leaving compiled code; every other call goes on to {@link SandweftHooks}.
 *
 * <p>The layout is that of the agent's {@code Table}. For JDK 11 and later this class is compiled
 * against the JDK's internal Unsafe, whose accessors are native and so cannot be woven.
 */
public final class SandweftCounters {
    static final int SCRATCH_BYTES = 512;

    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long THREAD_ID = threadIdOffset();
    private static final Class<?> VIRTUAL_THREAD = virtualThreadClass();

    private static final int SITE_MASK = (1 << 20) - 1;
    private static final int BLOCK_MASK = 1023;
    private static final int BLOCK_BYTES = 8192;
    private static final int COUNTDOWN = 8;
    private static final int HOT = 0x4000;
    private static final int WORD_MASK = 1023;

    private static final long TABLE = SandweftHooks.table();
    private static final long COARSE_CLOCK = TABLE + 128;
    private static final long MODES = TABLE + 256;
    private static final long BLOCKS = MODES + 2L * (SITE_MASK + 1);
    private static final long SCRATCH = BLOCKS + (BLOCK_MASK + 1L) * BLOCK_BYTES;

    private SandweftCounters() {}

    public static long enter(int site) {
        if ((UNSAFE.getShort(null, MODES + 2L * (site & SITE_MASK)) & HOT) != 0) {
            Thread thread = Thread.currentThread();
            long id = UNSAFE.getLong(thread, THREAD_ID);
            long block = BLOCKS + (id & BLOCK_MASK) * BLOCK_BYTES;
            long owner = UNSAFE.getLong(null, block);
            if (owner == id) {
                long left = UNSAFE.getLong(null, block + COUNTDOWN) - 1;
                if (left > 0) {
                    UNSAFE.putLong(null, block + COUNTDOWN, left);
                    return UNSAFE.getLongVolatile(null, COARSE_CLOCK);
                }
                return SandweftHooks.enterSample(id);
            }
            if (owner == 0 && thread.getClass() != VIRTUAL_THREAD) {
                return SandweftHooks.enterSample(id);
            }
        }
        return SandweftHooks.enter();
    }

    public static void returned(long entered, int site) {
        // Only an untimed call holds the coarse clock's value, and only until that clock ticks.
        if (entered == UNSAFE.getLongVolatile(null, COARSE_CLOCK)) {
            long id = UNSAFE.getLong(Thread.currentThread(), THREAD_ID);
            int word = UNSAFE.getShort(null, MODES + 2L * (site & SITE_MASK)) & WORD_MASK;
            long count = BLOCKS + (id & BLOCK_MASK) * BLOCK_BYTES + 8L * word;
            UNSAFE.putLong(null, count, UNSAFE.getLong(null, count) + 1);
        } else {
            SandweftHooks.returned(entered, site);
        }
    }

    /** The address of this thread's own few bytes, or 0 if it has none yet or cannot have any. */
    static long scratch() {
        Thread thread = Thread.currentThread();
        long id = UNSAFE.getLong(thread, THREAD_ID);
        long owner = UNSAFE.getLong(null, BLOCKS + (id & BLOCK_MASK) * BLOCK_BYTES);
        if (owner == id && id != 0) {
            return SCRATCH + (id & BLOCK_MASK) * SCRATCH_BYTES;
        }
        if (owner == 0 && thread.getClass() != VIRTUAL_THREAD) {
            SandweftHooks.enterSample(id);
        }
        return 0;
    }

    /** Resolves what the hooks refer to while no JDK method is woven yet. Nothing is recorded. */
    private static void bind() {
        returned(enter(-1), -1);
    }

    private static long threadIdOffset() {
        try {
            return UNSAFE.objectFieldOffset(Thread.class.getDeclaredField("tid"));
        } catch (NoSuchFieldException absent) {
            throw new IllegalStateException(absent);
        }
    }

    private static Class<?> virtualThreadClass() {
        try {
            return Class.forName("java.lang.VirtualThread", false, null);
        } catch (ClassNotFoundException beforeJdk21) {
            return null;
        }
    }
}
