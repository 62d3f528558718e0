package modern;

/** Records, sealed types, nestmates and indified strings. */
public final class Records {
    sealed interface Shape permits Box {
        default String describe() {
            return this instanceof Box box ? box + " of " + box.area() : "unknown";
        }
    }

    record Box(long width, double height) implements Shape {
        Box {
            width = Math.abs(width);
        }

        private double area() {
            return width * height;
        }
    }

    public static void main(String[] args) {
        System.out.println(new Box(-2, 1.5).describe() + " " + Box.class.getRecordComponents().length);
    }
}
