package app;

import java.util.Arrays;

/** Passes distinct arguments. Usage: Flood CALLS LENGTH. */
public final class Flood {
    static int take(String value) {
        return value.length();
    }

    public static void main(String[] args) {
        char[] padding = new char[Integer.parseInt(args[1])];
        Arrays.fill(padding, '\u65e5');
        String tail = new String(padding);
        for (int i = Integer.parseInt(args[0]); i > 0; i--) take(i + tail);
    }
}
