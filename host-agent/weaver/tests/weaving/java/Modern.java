import java.util.function.IntSupplier;

/** Records, sealed types, string concatenation and lambdas. Needs JDK 17. */
public class Modern {
    sealed interface Shape permits Point {}

    record Point(int x, long y) implements Shape {}

    public static void main(String[] args) {
        IntSupplier lambda = () -> 1;
        Shape shape = new Point(lambda.getAsInt(), 2);
        if (shape instanceof Point point) Hooks.say("is " + point.toString());
    }
}
