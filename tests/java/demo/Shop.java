package demo;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** A toy shop for `make demo`: it waits on a "database", sorts, makes garbage and sometimes fails. */
public final class Shop {
    private static final String[] PRODUCTS = {"tea", "tea", "tea", "coffee", "coffee", "saffron"};
    private static final Random RANDOM = new Random(1);

    private static int findPrice(String product) throws InterruptedException {
        Thread.sleep(product.equals("saffron") ? 25 : 1);
        return product.length() * 100;
    }

    private static String recommend(String product) {
        List<String> candidates = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) candidates.add(product + RANDOM.nextInt());
        Collections.sort(candidates);
        return candidates.get(0);
    }

    private static void charge(int cents) {
        if (RANDOM.nextInt(20) == 0) throw new IllegalStateException("card declined for " + cents + " cents");
    }

    private static void checkout(String product) throws InterruptedException {
        charge(findPrice(product));
        recommend(product);
    }

    public static void main(String[] args) throws InterruptedException {
        int orders = args.length > 0 ? Integer.parseInt(args[0]) : 300;
        int declined = 0;
        for (int order = 0; order < orders; order++) {
            try {
                checkout(PRODUCTS[RANDOM.nextInt(PRODUCTS.length)]);
            } catch (IllegalStateException e) {
                declined++;
            }
        }
        System.out.println(orders + " orders, " + declined + " declined");
    }
}
