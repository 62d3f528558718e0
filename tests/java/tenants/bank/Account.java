package tenants.bank;

public final class Account {
    public static String key = "secret-key";
    public final String number = "secret-number";

    public String getNumber() {
        return number;
    }

    @Override
    public String toString() {
        return number;
    }
}
