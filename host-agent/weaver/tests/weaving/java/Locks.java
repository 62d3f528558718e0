/** Synchronized code that returns and throws. */
public class Locks {
    static synchronized int method(int divisor) {
        return 1 / divisor;
    }

    static int block(Object lock, int divisor) {
        synchronized (lock) {
            if (divisor > 1) return Math.abs(divisor);
            return 1 / divisor;
        }
    }

    int nested(Object lock, int divisor) {
        synchronized (this) {
            try {
                synchronized (lock) {
                    return Math.abs(1 / divisor);
                }
            } finally {
                lock.hashCode();
            }
        }
    }

    public static void main(String[] args) {
        Object lock = new Object();
        Locks locks = new Locks();
        for (int round = 0; round < 9; round++) {
            try {
                int divisor = round % 3;
                if (round < 3) method(divisor);
                else if (round < 6) block(lock, divisor);
                else locks.nested(lock, divisor);
            } catch (ArithmeticException e) {
                Hooks.say("caught");
            }
            if (Thread.holdsLock(lock) || Thread.holdsLock(locks) || Thread.holdsLock(Locks.class)) {
                throw new AssertionError("a lock is still held");
            }
        }
    }
}
