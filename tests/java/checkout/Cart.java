package checkout;

final class Cart {
    private final long[] cents = {1999, 450, 12000};
    private final Rates rates = new Rates();

    long total(String currency) {
        long total = 0;
        for (long price : cents) total += rates.convert(price, currency);
        return total;
    }
}
