package app;

import java.util.Arrays;
import java.util.Comparator;
import java.util.function.IntSupplier;

/** Makes lambdas and method references of each kind, the JDK's own among them, and calls them. */
public final class Lambdas {
    private int secret() {
        return 7;
    }

    public static void main(String[] args) {
        int captured = args.length;
        IntSupplier[] suppliers = {() -> 3, () -> captured, new Lambdas()::secret, "text"::length};
        Arrays.sort(suppliers, Comparator.comparingInt(IntSupplier::getAsInt));
        for (IntSupplier supplier : suppliers) System.out.println(supplier.getAsInt());
    }
}
