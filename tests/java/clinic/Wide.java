package clinic;

import java.lang.ref.WeakReference;

/** Has more arguments than one hook can carry. */
final class Wide {
    /** Says whether the last argument can be collected afterwards. */
    static boolean call(boolean fails) {
        Object last = new Order(49, fails ? null : "bob");
        WeakReference<Object> weak = new WeakReference<>(last);
        try {
            new Wide().take(
                    "0", 1L, "2", (short) 3, "4", "5", (short) 6, "7", 8L, "9", "10", 11L, "12", (short) 13, "14", "15",
                    (short) 16, "17", 18L, "19", "20", 21L, "22", (short) 23, "24", "25", (short) 26, "27", 28L, "29",
                    "30", 31L, "32", (short) 33, "34", "35", (short) 36, "37", 38L, "39", "40", 41.5, "42", (short) 43,
                    "44", "45", (short) 46, null, 48L, last);
        } catch (NullPointerException expected) {
            // The watch has seen it.
        }
        last = null;
        System.gc();
        return weak.get() == null;
    }

    int take(
            Object p0, long p1, Object p2, short p3, Object p4, Object p5, short p6, Object p7, long p8,
            Object p9, Object p10, long p11, Object p12, short p13, Object p14, Object p15, short p16,
            Object p17, long p18, Object p19, Object p20, long p21, Object p22, short p23, Object p24,
            Object p25, short p26, Object p27, long p28, Object p29, Object p30, long p31, Object p32,
            short p33, Object p34, Object p35, short p36, Object p37, long p38, Object p39, Object p40,
            double p41, Object p42, short p43, Object p44, Object p45, short p46, Object p47, long p48, Object p49) {
        p45 = "overwritten";
        return ((Order) p49).customer.length();
    }
}
