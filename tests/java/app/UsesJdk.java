package app;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.Adler32;

/** Leans on the JDK's own classes, some loaded before any agent starts and some after. */
public final class UsesJdk {
    public static void main(String[] args) {
        Map<String, Double> roots = new ConcurrentHashMap<>();
        Adler32 sum = new Adler32();
        for (int i = 0; i < 100; i++) {
            roots.put("n" + i, Math.sqrt(i));
            sum.update(i);
        }
        System.out.println(new TreeMap<>(roots).toString().hashCode() + " " + sum.getValue());
    }
}
