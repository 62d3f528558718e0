/** Every kind of parameter and result, and bodies that change them. */
public class Values {
    interface Shape {
        default int sides() {
            return 4;
        }
    }

    static class Square implements Shape {}

    static final String NAME = String.valueOf("name");

    double wide(long a, double b, int c, float d) {
        a = 0;
        c++;
        return -b;
    }

    static char narrow(boolean a, byte b, char c, short d) {
        return c;
    }

    static float half(float value) {
        return value / 2;
    }

    static String[] overwrite(String text, int[] numbers) {
        for (int round = 0; round < 2; round++) text = null;
        return new String[0];
    }

    static long loopAtStart(long count) {
        do {
            count--;
        } while (count > 0);
        return count;
    }

    static void onlyThrows() {
        throw new IllegalStateException();
    }

    static void neverReturns(int divisor) {
        while (true) divisor = 1 / divisor - 1;
    }

    static int catches(int divisor) {
        try {
            return 1 / divisor;
        } catch (ArithmeticException e) {
            return -1;
        } finally {
            Hooks.say("finally");
        }
    }

    public static void main(String[] args) {
        new Values().wide(Long.MIN_VALUE, Double.MIN_VALUE, -1, -0f);
        narrow(true, (byte) -2, '\uffff', (short) -3);
        half(2);
        overwrite("text", new int[0]);
        loopAtStart(3);
        for (Runnable failing : new Runnable[] {Values::onlyThrows, Values::failLater}) {
            try {
                failing.run();
            } catch (RuntimeException e) {
                Hooks.say("caught");
            }
        }
        catches(0);
        new Square().sides();
    }

    static void failLater() {
        neverReturns(1);
    }
}
