package clinic;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

final class Order {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Marked {}

    final int id;
    String customer;

    Order(int id, String customer) {
        this.id = id;
        this.customer = customer;
    }
}
