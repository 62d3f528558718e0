package app;

/** Relies on the signals that HotSpot uses for null checks, division and stack overflow. Usage: Faults [ROUNDS]. */
public final class Faults {
    static int length(String text) {
        return text.length();
    }

    static int divide(int by) {
        return 100 / by;
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    public static void main(String[] args) {
        int caught = 0;
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        for (int i = 1; i <= 100_000 * rounds; i++) {
            try {
                length(i % 1000 == 0 ? null : "x");
                divide(i % 1000 - 1);
                if (i % 20_000 == 2) overflow(0);
            } catch (NullPointerException | ArithmeticException | StackOverflowError e) {
                caught++;
            }
        }
        System.out.println("caught=" + caught);
    }
}
