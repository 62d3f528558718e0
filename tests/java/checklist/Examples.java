package checklist;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** What the probe in tests/plugins/checklist intercepts. Each argument names an example to run. */
public final class Examples {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Audited { }

    interface Task {
        void perform();
    }

    static class Export implements Task {
        @Override
        public void perform() { }

        void ping(long id) { }
    }

    static final class Backup extends Export {
        @Override
        public void perform() {
            super.perform();
        }
    }

    static final class NoTask implements Cloneable {
        public void perform() { }

        void ping(long id) { }
    }

    static final class Line {
        final String name;

        Line(String name) {
            this.name = name;
        }

        void open() { }

        void read() { }

        void write() { }

        void close() { }
    }

    final String owner = "ann";

    public static void main(String[] args) throws Exception {
        for (String example : args) Examples.class.getDeclaredMethod(example).invoke(null);
    }

    static void kinds() {
        query("SELECT");
        query("SELECT");
        query("ignore me");
        request("/cart", () -> customer("gold", () -> query("UPDATE")));
        both("sale", () -> query("INSERT"));
    }

    static void matching() {
        overloaded("text");
        overloaded(7);
        new Export().perform();
        new Backup().perform();
        new NoTask().perform();
        new Export().ping(1);
        new NoTask().ping(2);
        audited();
        size("abc");
        size(1);
    }

    static void values() {
        new Examples().price("tea", 3, 0.5, true);
        try {
            new Examples().price("air", -1, 0, false);
        } catch (IllegalArgumentException expected) {
            return;
        }
    }

    static void nesting() {
        wrapper(3);
        recurse(2);
        outer("refined", () -> refine("precise"));
        outer("kept", () -> refine("vague"));
        outer("restarted", () -> restart());
        try {
            transaction(() -> {
                save("inside");
                throw new IllegalStateException();
            });
        } catch (IllegalStateException expected) {
            save("outside");
        }
    }

    static void objects() throws IOException {
        Line opened = new Line("opened");
        opened.open();
        opened.read();
        opened.read();
        opened.write();
        opened.close();
        Line found = new Line("found");
        found.read();
        leak();
        lookup("key");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        while (input.readLine() != null) System.gc();
        found.write();
    }

    static void states() {
        request("/spin", () -> {
            driverWait();
            spin(500);
        });
        spin(500);
    }

    static void telemetry() {
        for (int i = 0; i < 30; i++) {
            enqueue(i % 3 == 0);
            sleep(50);
        }
    }

    static void unfinished() {
        request("/exit", () -> System.exit(0));
    }

    /** Makes far more events than the buffers hold, inside calls that set a split, a state and a guard. */
    static void overflow() throws IOException {
        String big = new String(new char[8000]).replace('\0', 'x');
        for (int i = 0; i < 5000; i++) request("/flood", () -> transaction(() -> stall(big)));
        System.out.println("flooded");
        new BufferedReader(new InputStreamReader(System.in)).readLine();
        save("after");
        spin(500);
    }

    static void query(String sql) { }

    static void request(String path, Runnable body) {
        body.run();
    }

    static void customer(String tier, Runnable body) {
        body.run();
    }

    static void both(String name, Runnable body) {
        body.run();
    }

    static void overloaded(String text) { }

    static void overloaded(int number) { }

    @Audited
    static void audited() { }

    static int size(String text) {
        return text.length();
    }

    static long size(int number) {
        return number;
    }

    long price(String item, int count, double discount, boolean isGift) {
        if (count < 0) throw new IllegalArgumentException("negative");
        return 100L * count;
    }

    static void wrapper(int layers) {
        if (layers > 0) wrapper(layers - 1);
    }

    static void recurse(int depth) {
        if (depth > 0) recurse(depth - 1);
    }

    static void outer(String name, Runnable body) {
        long start = System.nanoTime();
        sleep(300);
        long slept = System.nanoTime();
        body.run();
        System.out.println(name + "_before=" + (slept - start) / 1e6);
    }

    static void refine(String name) { }

    static void restart() {
        sleep(20);
    }

    static void transaction(Runnable body) {
        body.run();
    }

    static void save(String row) { }

    static void stall(String text) { }

    static void leak() {
        new Line("leaked").open();
    }

    static String lookup(String key) {
        return "value";
    }

    /** Runs, as a driver that waits in native code seems to. */
    static void driverWait() {
        spin(500);
    }

    static void enqueue(boolean isUrgent) { }

    static void spin(int millis) {
        for (long end = System.nanoTime() + millis * 1_000_000L; System.nanoTime() < end; ) continue;
    }

    static void sleep(int millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
