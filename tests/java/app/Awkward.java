package app;

import java.util.function.Supplier;

/** Arguments whose toString misbehaves. */
public final class Awkward {
    private static final class Text {
        private final Supplier<String> text;

        Text(Supplier<String> text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text.get();
        }
    }

    static int take(Object value) {
        return 1;
    }

    private static String slowly() {
        long end = System.nanoTime() + 1_000_000_000L;
        while (System.nanoTime() < end) java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
        return "slow";
    }

    private static String endlessly() {
        return endlessly() + "!";
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 100; i++) {
            sum += take(new Text(() -> {
                throw new IllegalStateException("no text");
            }));
        }
        sum += take(new Text(Awkward::endlessly));
        sum += take(new Text(() -> "nested " + take("inner")));
        sum += take(new Text(() -> null));
        sum += take(new Text(Awkward::slowly));
        System.out.println("sum=" + sum);
    }
}
