package clinic;

import java.util.concurrent.CountDownLatch;

/** The class that the tests look into. */
final class Orders {
    private final Pricing pricing = new Pricing.Flat();

    long place(Order order, int count) {
        check(order);
        long total = 0;
        for (int i = 0; i < count; i++) total += pricing.price(order.id);
        return total;
    }

    private static void check(Order order) {
        if (order.id < 0) throw new IllegalArgumentException("no order " + order.id);
    }

    /** Recovers from one failed call, and spends its time two levels down. */
    int nap(int millis) throws InterruptedException {
        try {
            check(new Order(-1, null));
        } catch (IllegalArgumentException expected) {
            Store.fetch(millis);
        }
        return millis;
    }

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    @Order.Marked
    static String echo(@Order.Marked String text) {
        return text;
    }

    static int await(CountDownLatch inside, CountDownLatch release, int result) {
        inside.countDown();
        try {
            release.await();
        } catch (InterruptedException interrupted) {
            return -1;
        }
        return result;
    }

    /** Not loaded before the first nap. */
    static final class Store {
        static void fetch(int millis) throws InterruptedException {
            seek(millis);
        }

        static void seek(int millis) throws InterruptedException {
            Thread.sleep(millis);
        }
    }
}
