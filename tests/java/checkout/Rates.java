package checkout;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The fault to be found: a rate is stored under its upper-case name, and looked up as it was typed. */
final class Rates {
    private final Map<String, Double> cache = new ConcurrentHashMap<>();

    long convert(long cents, String currency) {
        Double rate = cache.get(currency);
        if (rate == null) {
            rate = askBank(currency);
            cache.put(currency.toUpperCase(Locale.ROOT), rate);
        }
        return Math.round(cents * rate);
    }

    private static double askBank(String currency) {
        try {
            Thread.sleep(120);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        return currency.equalsIgnoreCase("EUR") ? 0.92 : 1;
    }
}
