package exhibit;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A value of each kind that expressions know. Only {@link #toString} has a side effect. */
public final class Basket {
    static int sideEffects;

    private final long id = 42;
    private final String owner = "bøb 😀";
    private final Integer count = 3;
    private final float share = 0.1f;
    private final char grade = 'A';
    private final Status status = Status.PAID;
    private final BigDecimal price = new BigDecimal("9.90");
    private final int[] numbers = {4, 5, 6};
    private final Basket next = null;
    private final Throwable failure = new IllegalStateException("Timeout after 5s", new ArithmeticException());
    private final List<Item> items = Collections.unmodifiableList(
            new ArrayList<>(Arrays.asList(new Item("tea", 5), new Gift("jam", 12))));
    private final Map<Object, Object> notes = new HashMap<>();
    private final Map<Long, String> byId = new HashMap<>(Collections.singletonMap(7L, "seven"));
    private final Map<Status, Basket> byStatus = new HashMap<>(Collections.singletonMap(Status.PAID, this));
    private final Map<String, Integer> recent = new LinkedHashMap<>(4, 1, true);

    Basket() {
        notes.put("key", "value");
        recent.put("first", 1);
        recent.put("second", 2);
    }

    public long getId() {
        return id;
    }

    public String getLabel() {
        return owner + "!";
    }

    public String pick(int number) {
        return "int";
    }

    public String pick(long number) {
        return "long";
    }

    public String pick(Item item) {
        return "item";
    }

    public String pick(Object any) {
        return "object";
    }

    public void fail() {
        throw new UnsupportedOperationException("no");
    }

    @Override
    public String toString() {
        return "basket " + ++sideEffects;
    }

    enum Status { PAID }

    static class Item {
        final String name;
        final int age;

        Item(String name, int age) {
            this.name = name;
            this.age = age;
        }
    }

    @Deprecated
    static final class Gift extends Item {
        Gift(String name, int age) {
            super(name, age);
        }
    }
}
