package shop;

import java.util.function.LongUnaryOperator;

/** Prices an item. {@link Churn} loads it over and over, in loaders that it then throws away. */
public final class Tariff implements LongUnaryOperator {
    @Override
    public long applyAsLong(long item) {
        long price = item;
        for (int round = 0; round < 20_000; round++) price = price * 31 + round;
        return surcharge(price, item / 2.0, "item-" + item % 50);
    }

    private static long surcharge(long price, double weight, String label) {
        return price + (long) weight + label.length();
    }
}
