package exhibit;

/** Loaded only by a loader that the system loader knows nothing of. */
public final class Greeter {
    static String word = "isolated";

    @Override
    public String toString() {
        return "hello";
    }
}
