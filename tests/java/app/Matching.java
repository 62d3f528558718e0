package app;

import java.util.function.Function;

/** Methods of every kind that a rule may or may not match, each called once. */
public final class Matching {
    static class Base {
        int inherited() {
            return 1;
        }
    }

    static final class Cart extends Base {
        static final long CREATED = System.nanoTime();

        int getTotal() {
            return 1;
        }

        int getCount() {
            return 1;
        }

        int add(String item) {
            return 1;
        }

        int add(String item, int count) {
            return count;
        }
    }

    static final class CartView {
        int getTotal() {
            return 1;
        }
    }

    /** Javac gives it a bridge, apply(Object). */
    static final class Upper implements Function<String, String> {
        @Override
        public String apply(String text) {
            return text.toUpperCase();
        }
    }

    interface Greeter {
        String greet(String name);
    }

    static final class Polite implements Greeter {
        @Override
        public String greet(String name) {
            return name;
        }
    }

    public static void main(String[] args) {
        Cart cart = new Cart();
        int sum = cart.getTotal() + cart.getCount() + cart.add("tea") + cart.add("tea", 2) + cart.inherited();
        sum += new CartView().getTotal();
        Function<String, String> upper = new Upper();
        Greeter[] greeters = {new Polite(), name -> name + "!", String::trim};
        for (Greeter greeter : greeters) sum += greeter.greet("x").length();
        System.out.println(upper.apply("sum=") + sum);
    }
}
