import java.util.function.Supplier;

/** Members for the reader to describe. */
@Deprecated
public class Members {
    @interface Invisible {
        Deprecated[] nested();
    }

    static class Hidden {
        public void inherited() {}
    }

    public abstract static class Visible extends Hidden implements Supplier<String>, Cloneable {
        @Override
        public String get() {
            return "";
        }

        @Invisible(nested = {@Deprecated, @Deprecated})
        @Deprecated
        abstract long[] mixed(boolean a, byte b, char c, short d, int e, long f, float g, double h, String[] i);
    }

    static int calls(Supplier<String> source) {
        String text = source.get();
        Runnable lambda = () -> {};
        return Integer.parseInt(text) + new String().length() + (lambda == null ? 1 : 0);
    }

    public static void main(String[] args) {
        calls("12"::toString);
        try {
            calls("x"::toString);
        } catch (NumberFormatException e) {
            Hooks.say("caught");
        }
    }
}
