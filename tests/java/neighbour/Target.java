package neighbour;

/** Calls `work` before and after the other agent retransforms this class, and prints that agent's count. */
public final class Target {
    static int work(int value) {
        return value > 0 ? value : -value;
    }

    private static void pauseIfAsked(String[] args) throws java.io.IOException {
        if (args.length == 0) return;
        System.out.println("ready");
        System.in.read();
    }

    public static void main(String[] args) throws Exception {
        pauseIfAsked(args);
        work(1);
        pauseIfAsked(args);
        Agent.instrumentation.retransformClasses(Target.class);
        work(2);
        System.out.println("calls=" + Target.class.getDeclaredField("calls").get(null));
    }
}
