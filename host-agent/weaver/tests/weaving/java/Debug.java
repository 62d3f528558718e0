import java.lang.annotation.ElementType;
import java.lang.annotation.Target;
import java.util.ArrayList;
import java.util.List;

/** Has line numbers, local variables and type annotations on both sides of a return. */
public class Debug {
    @Target(ElementType.TYPE_USE)
    @interface Mark {
        String[] value() default {};
    }

    static int inspect(Object input, int choice) {
        if (choice == 0) return 0;
        @Mark({"a", "b"}) List<String> names = new @Mark ArrayList<>();
        try {
            String name = (@Mark String) input;
            names.add(name.trim());
        } catch (@Mark ClassCastException e) {
            throw new IllegalStateException();
        }
        return names.size();
    }

    public static void main(String[] args) {
        for (Object input : new Object[] {null, 1}) {
            try {
                inspect(input, 1);
            } catch (RuntimeException e) {
                Hooks.say(e + " at " + e.getStackTrace()[0]);
            }
        }
    }
}
