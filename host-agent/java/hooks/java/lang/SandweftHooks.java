package java.lang;

/**
 * What woven code calls. It lives in {@code java.lang} because every class loader and every module
 * can see that package. The hooks call only methods that are native or never woven, so no rule can make them call
 * themselves.
 */
public final class SandweftHooks {
    private static final int ENTRY = 0;
    private static final int NO_SITE = Integer.MAX_VALUE;
    private static final long NEVER_AGAIN = -1;
    private static final int SILENCED_MASK = 1023;
    /** The complements of sites that answered NEVER_AGAIN. One that loses its place only has to answer again. */
    private static final int[] SILENCED = new int[SILENCED_MASK + 1];
    private static final boolean HAS_COMPACT_STRINGS = hasCompactStrings();

    private SandweftHooks() {}

    public static native long enter();

    static native long enterSample(long threadId);

    static native long table();

    public static native void returned(long entered, int site);

    public static native void threw(long entered, int site);

    public static native void call(int site);

    public static native void primitiveArgument(long bits, int site);

    public static native void charsArgument(Object chars, int site);

    static native void copiedArgument(long scratch, int length, int site);

    public static native void objectArgument(Object value, int site);

    public static native long parking();

    public static native void unparked(Object blocker, long since);

    // An interception passes the values that it wants in fixed slots. The JIT inlines these wrappers,
    // so a call whose entry was of no interest (token 0) makes no second trip to native code.

    public static long intercept(int site, Object a, Object b, Object c, Object d, long m, long n) {
        if (SILENCED[site & SILENCED_MASK] == ~site) return 0;
        Object text = firstLatin1(a, b, c, d);
        byte[] bytes = text == null ? null : ((String) text).value();
        return heeded(site, hit(Thread.currentThread(), site, ENTRY, 0, a, b, c, d, m, n,
                bytes, slotOf(text, a, b, c), bytes == null ? 0 : bytes.length));
    }

    public static void intercepted(int site, int point, long token,
            Object a, Object b, Object c, Object d, long m, long n) {
        if (token != 0) {
            Object text = firstLatin1(a, b, c, d);
            byte[] bytes = text == null ? null : ((String) text).value();
            hit(Thread.currentThread(), site, point, token, a, b, c, d, m, n,
                    bytes, slotOf(text, a, b, c), bytes == null ? 0 : bytes.length);
        }
    }

    public static long intercept(int site,
            Object a, Object b, Object c, Object d, Object e, Object f,
            Object g, Object h, Object i, Object j, Object k, Object l,
            long m, long n, long o, long p, long q, long r, long s, long t) {
        if (SILENCED[site & SILENCED_MASK] == ~site) return 0;
        return heeded(site, hitWide(Thread.currentThread(), site, ENTRY, 0,
                a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t));
    }

    public static void intercepted(int site, int point, long token,
            Object a, Object b, Object c, Object d, Object e, Object f,
            Object g, Object h, Object i, Object j, Object k, Object l,
            long m, long n, long o, long p, long q, long r, long s, long t) {
        if (token != 0) {
            hitWide(Thread.currentThread(), site, point, token,
                    a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t);
        }
    }

    /** Sends ahead values that {@code intercept} has no slots for. At an exit, {@code intercepted} does. */
    public static void carry(int site, int mark,
            Object a, Object b, Object c, Object d, Object e, Object f,
            Object g, Object h, Object i, Object j, Object k, Object l,
            long m, long n, long o, long p, long q, long r, long s, long t) {
        if (SILENCED[site & SILENCED_MASK] != ~site) {
            hitWide(Thread.currentThread(), site, mark, 0, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t);
        }
    }

    /** What is found out here in a nanosecond would take native code four calls back into the JVM. */
    private static Object firstLatin1(Object a, Object b, Object c, Object d) {
        return isLatin1(a) ? a : isLatin1(b) ? b : isLatin1(c) ? c : isLatin1(d) ? d : null;
    }

    private static boolean isLatin1(Object value) {
        return HAS_COMPACT_STRINGS && value instanceof String && ((String) value).coder() == String.LATIN1;
    }

    private static int slotOf(Object value, Object a, Object b, Object c) {
        return value == a ? 0 : value == b ? 1 : value == c ? 2 : 3;
    }

    private static boolean hasCompactStrings() {
        try {
            return "".value().length == 0;
        } catch (NoSuchMethodError onJdk8) {
            return false;
        }
    }

    private static long heeded(int site, long token) {
        if (token != NEVER_AGAIN) return token;
        SILENCED[site & SILENCED_MASK] = ~site;
        return 0;
    }

    /** Around the calls that a traced method makes. */
    public static void callSite(long token, int event) {
        if (token != 0) {
            atCallSite(token, event);
        }
    }

    private static native void atCallSite(long token, int event);

    private static native long hit(Thread thread, int site, int point, long token,
            Object a, Object b, Object c, Object d, long m, long n, byte[] latin1, int itsSlot, int itsLength);

    private static native long hitWide(Thread thread, int site, int point, long token,
            Object a, Object b, Object c, Object d, Object e, Object f,
            Object g, Object h, Object i, Object j, Object k, Object l,
            long m, long n, long o, long p, long q, long r, long s, long t);

    /**
     * Calls each hook once, before anything is woven. The JVM binds a native at its first call by
     * running Java code, which might by then be woven itself.
     */
    private static void bind() {
        returned(enter(), -1);
        threw(enterSample(0), -1);
        call(-1);
        atCallSite(0, -1);
        primitiveArgument(0, -1);
        charsArgument(null, -1);
        copiedArgument(0, 0, -1);
        objectArgument(null, -1);
        unparked(null, parking());
        intercept(NO_SITE, "", null, null, null, 0, 0);
        intercept(NO_SITE, null, null, null, null, null, null, null, null, null, null, null, null,
                0, 0, 0, 0, 0, 0, 0, 0);
    }

    /** The JVM warns when a native method of the JDK is bound anew, unless the caller is the JDK's too. */
    private static void watchRenames() {
        rebindRenames();
    }

    private static native void rebindRenames();

    /** A library loaded from here belongs to the boot loader, where the natives above are looked for. */
    private static void load(String library) {
        System.load(library);
    }

    /** Starts the agent, or gives new options to one that is running. */
    private static native void start(String options);
}
