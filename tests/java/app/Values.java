package app;

/** Passes arguments of every type. */
public final class Values {
    enum Colour { RED }

    static int primitives(long a, double b, boolean c, char d, byte e, short f, int g, float h) {
        return g;
    }

    Object object(Object value) {
        return value;
    }

    static int characters(char[] value) {
        return value.length;
    }

    static int bytes(byte[] value) {
        return value.length;
    }

    static String overwrite(String value) {
        value = "changed";
        return value;
    }

    static void fail(String value) {
        throw new IllegalStateException(value);
    }

    public static void main(String[] args) {
        primitives(Long.MIN_VALUE, 2.5e7, true, '\u00e9', (byte) -1, (short) 300, 7, 0.1f);
        Object[] objects = {null, "tea", "tea", 42, Colour.RED, "\"a\"\n\\\0\u65e5\ud83d\ude00"};
        for (Object object : objects) new Values().object(object);
        characters(new char[] {'h', 'i'});
        byte[] bytes = new byte[1];
        bytes(bytes);
        System.out.println(bytes);
        overwrite("original");
        try {
            fail("thrown");
        } catch (IllegalStateException expected) {
        }
    }
}
