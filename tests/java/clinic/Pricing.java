package clinic;

/** Only Flat is loaded at the start. */
public interface Pricing {
    long price(int id);

    class Flat implements Pricing {
        @Override
        public long price(int id) {
            return scale(id);
        }

        static long scale(int id) {
            return id * 10L;
        }
    }

    final class Inheriting extends Flat {}

    final class Direct implements Pricing {
        @Override
        public long price(int id) {
            return 1;
        }
    }

    abstract class Base implements Pricing {}

    /** The JVM shows an agent this class before Base, which is what makes it a Pricing. */
    final class Indirect extends Base {
        @Override
        public long price(int id) {
            return 2;
        }
    }

    class Moody extends Flat {
        private static int made;

        Moody() {
            if (made++ == 0) throw new IllegalArgumentException("not yet");
        }
    }

    /** The first time, its super(...) call throws. */
    final class Fussy extends Moody {}

    final class Brief {
        static long sum() {
            Pricing lambda = id -> id + 1;
            Pricing reference = Flat::scale;
            return lambda.price(3) + reference.price(3);
        }
    }

    abstract class Stranger {}

    /** Has the method, but is no Pricing. */
    final class Unrelated extends Stranger {
        public Unrelated() {
            throw new IllegalArgumentException("unrelated " + price(5));
        }

        public long price(int id) {
            return 3;
        }
    }
}
