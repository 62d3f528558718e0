package app;

/** Synchronized methods and blocks that return and throw. */
public final class Locks {
    private final Object inner = new Object();

    synchronized int method(boolean fail) {
        if (fail) throw new IllegalStateException();
        return 1;
    }

    int blocks(boolean fail) {
        synchronized (this) {
            synchronized (inner) {
                if (fail) throw new IllegalStateException();
                return 1;
            }
        }
    }

    public static void main(String[] args) {
        Locks locks = new Locks();
        for (int i = 0; i < 4; i++) {
            try {
                if (i < 2) locks.method(i == 0);
                else locks.blocks(i == 2);
            } catch (IllegalStateException expected) {
            }
            if (Thread.holdsLock(locks) || Thread.holdsLock(locks.inner)) throw new AssertionError("still locked");
        }
    }
}
