package profiled;

import java.util.ArrayList;
import java.util.List;

/** Keeps a million small objects, 32 MB in all, through five full collections. */
public final class Collections {
    public static void main(String[] args) {
        List<long[]> kept = new ArrayList<>(1_000_000);
        for (int i = 0; i < 1_000_000; i++) kept.add(new long[2]);
        for (int i = 0; i < 5; i++) System.gc();
        System.out.println("kept=" + kept.size());
    }
}
