/** Constructors that fail before, in and after their call to another. */
public class Constructors {
    static class Base {
        Base(int step) {
            if (step == 2) throw new IllegalArgumentException();
        }
    }

    static class Derived extends Base {
        Derived(int step) {
            super(new StringBuilder(step == 0 ? "" : "x").length() * step + 0 / (step - 1));
            if (step == 3) throw new IllegalStateException();
        }

        Derived(boolean flag) {
            this(flag ? 0 : 4);
        }
    }

    public static void main(String[] args) {
        new Derived(true);
        for (int step = 1; step <= 3; step++) {
            try {
                new Derived(step);
            } catch (RuntimeException e) {
                Hooks.say("caught " + Hooks.describe(e));
            }
        }
    }
}
