package app;

/** Dies of OutOfMemoryError, and keeps the heap full. */
public final class Hoard {
    static Object[] kept;

    static void fill() {
        while (true) {
            Object[] more = new Object[100];
            more[0] = kept;
            kept = more;
        }
    }

    public static void main(String[] args) {
        fill();
    }
}
