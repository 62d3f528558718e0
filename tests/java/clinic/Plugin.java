package clinic;

import java.util.function.Supplier;

/** Loaded twice: by the application's loader, and by one that is thrown away. */
public final class Plugin implements Supplier<String> {
    private final String state = "plugged";

    /** Its loader's hash. */
    @Override
    public String get() {
        return state.isEmpty() ? null : Integer.toHexString(System.identityHashCode(getClass().getClassLoader()));
    }
}
