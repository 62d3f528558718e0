package app;

/** Calls of known number, length and outcome. */
public final class Timed {
    static int quick(int x) {
        return x + 1;
    }

    static void nap(int millis) throws InterruptedException {
        Thread.sleep(millis);
    }

    static void fail(boolean really) {
        if (really) throw new IllegalStateException();
    }

    static void passOn(boolean really) {
        fail(really);
    }

    static void catchOwn() {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException expected) {
        }
    }

    static int recurse(int depth) {
        return depth == 0 ? 0 : 1 + recurse(depth - 1);
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 1000; i++) quick(i);
        long start = System.nanoTime();
        for (int i = 0; i < 19; i++) nap(2);
        nap(200);
        System.out.println("napped_ms=" + (System.nanoTime() - start) / 1e6);
        for (int i = 0; i < 10; i++) {
            try {
                passOn(i < 7);
            } catch (IllegalStateException expected) {
            }
        }
        catchOwn();
        recurse(9);
    }
}
