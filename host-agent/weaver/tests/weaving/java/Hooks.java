import java.util.HashSet;
import java.util.Set;

/** Prints what woven code passes. An exit must bring back a token that is still open. */
public final class Hooks {
    /** The mark of the next event that should fail as if the stack were full. */
    static char failAt;

    private static final Set<Long> OPEN = new HashSet<>();
    private static long calls;

    public static long enter(int id) {
        event('>', "#" + id + "#");
        long token = ++calls << 32 | id & 0xffffffffL;
        OPEN.add(token);
        return token;
    }

    public static void returned(int id, long token) {
        exit('<', id, token);
    }

    public static void threw(int id, long token) {
        exit('!', id, token);
    }

    public static void before(int offset) {
        event('(', offset);
    }

    public static void after(int offset) {
        event(')', offset);
    }

    public static void value(long value) {
        System.out.print(" " + value);
    }

    public static void value(Object value) {
        System.out.print(" " + describe(value));
    }

    public static void outcome(long first, Object none, long last) {
        System.out.print(first == last && none == null ? " = " + first : " MISMATCH");
    }

    public static void outcome(Object first, Object none, Object last) {
        System.out.print(first == last && none == null ? " = " + describe(first) : " MISMATCH");
    }

    /** Prints a line of the program's own. */
    static void say(Object text) {
        System.out.print("\n" + text);
    }

    static String describe(Object value) {
        if (value == null || value instanceof String || value instanceof Number) return String.valueOf(value);
        String name = value.getClass().getName();
        return name.substring(Math.max(name.lastIndexOf('.'), name.lastIndexOf('$')) + 1);
    }

    private static void exit(char mark, int id, long token) {
        if (!OPEN.remove(token) || (int) token != id) say("WRONG TOKEN");
        event(mark, "#" + id + "#");
    }

    private static void event(char mark, Object subject) {
        say(mark + " " + subject);
        if (failAt == mark) {
            failAt = 0;
            throw new StackOverflowError();
        }
    }
}
