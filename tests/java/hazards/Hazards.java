package hazards;

import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.rmi.RemoteException;
import java.util.Collections;

/** What an application may do to a probe on {@code Till}, and a probe to it. The argument says which. */
public final class Hazards {
    static Object held;

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "overflow":
                overflow();
                break;
            case "constructor":
                constructor();
                break;
            case "garbage":
                garbage();
                break;
            case "exceptions":
                exceptions();
                break;
            default:
                slowOnNewThreads();
        }
    }

    private static void overflow() throws InterruptedException {
        for (int size = 0; size < 12; size++) {
            Thread thread = new Thread(null, () -> {
                try {
                    dive();
                } catch (StackOverflowError expected) {
                    Till.post("after", null);
                }
            }, "diver", (256 + 4 * size) * 1024);
            thread.start();
            thread.join();
        }
    }

    private static void dive() {
        Till.post("deep", null);
        dive();
    }

    private static void constructor() {
        for (String name : new String[] {"refused", "after", "refused", "refused", "after"}) {
            try {
                held = new Till(name);
            } catch (NullPointerException expected) {
                continue;
            }
        }
        try {
            held = new Till("refused");
        } catch (NullPointerException expected) {
            furtherIn();
        }
    }

    private static void furtherIn() {
        held = new Till("after");
    }

    /** Whether concurrent cycles, each too long to fall between two of the agent's sweeps, take an old object. */
    private static void garbage() throws InterruptedException {
        Object[] chain = null;
        for (int link = 0; link < 6_000_000; link++) chain = new Object[] {chain};
        held = new Object();
        Till.post("seen", held);
        WeakReference<Object> seen = new WeakReference<>(held);
        System.gc();
        held = chain;
        System.gc();
        System.gc();
        System.out.println(seen.get() == null ? "collected" : "kept");
    }

    private static void exceptions() {
        Till.post("", new java.nio.file.NoSuchFileException("plain"));
        Till.post("", new RemoteException("remote", new Exception() {
            private static final long serialVersionUID = 1;

            @Override
            public String toString() {
                System.out.println("foreign code ran");
                return "secret";
            }
        }));
    }

    private static void slowOnNewThreads() throws Exception {
        Object items = Collections.nCopies(10_000, "item").toArray();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        while (!input.ready()) {
            Thread thread = new Thread(() -> Till.post("slow", items));
            thread.start();
            thread.join();
        }
    }

    static final class Till extends File {
        private static final long serialVersionUID = 1;

        Till(String name) {
            super(name.equals("refused") ? null : name);
        }

        static void post(String entry, Object more) {}
    }
}
