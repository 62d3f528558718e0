package java.lang;

/**
 * What woven code calls. It lives in {@code java.lang} because every class loader and every module
 * can see that package. The hooks are all native, so no rule can make them call themselves.
 */
public final class SandweftHooks {
    private SandweftHooks() {}

    public static native long enter();

    public static native void returned(long entered, int site);

    public static native void threw(long entered, int site);

    public static native void call(int site);

    public static native void primitiveArgument(long bits, int site);

    public static native void charsArgument(Object chars, int site);

    public static native void objectArgument(Object value, int site);

    /**
     * Calls each hook once, before anything is woven. The JVM binds a native at its first call by
     * running Java code, which might by then be woven itself.
     */
    private static void bind() {
        returned(enter(), -1);
        threw(0, -1);
        call(-1);
        primitiveArgument(0, -1);
        charsArgument(null, -1);
        objectArgument(null, -1);
    }

    /** A library loaded from here belongs to the boot loader, where the natives above are looked for. */
    private static void load(String library) {
        System.load(library);
    }

    /** Starts the agent, or gives new options to one that is running. */
    private static native void start(String options);
}
