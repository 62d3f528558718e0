package profiled;

/** Splits its CPU time between three methods, under a thread name for each, and prints the nanoseconds of each. */
public final class CpuSplit {
    private static long large() {
        return Cpu.burn(300);
    }

    private static long medium() {
        return Cpu.burn(150);
    }

    private static long small() {
        return Cpu.burn(50);
    }

    private static void idle() throws InterruptedException {
        Thread.sleep(100);
    }

    public static void main(String[] args) throws InterruptedException {
        long large = 0;
        long medium = 0;
        long small = 0;
        Thread thread = Thread.currentThread();
        for (int round = 0; round < 2; round++) {
            thread.setName("task large");
            large += large();
            thread.setName("task medium");
            medium += medium();
            thread.setName("task small");
            small += small();
            idle();
        }
        System.out.println("large=" + large + " medium=" + medium + " small=" + small);
    }
}
