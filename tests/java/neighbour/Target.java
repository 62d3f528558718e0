package neighbour;

/** Calls `work` before and after the other agent retransforms this class, and prints that agent's count. */
public final class Target {
    static int work(int value) {
        return value > 0 ? value : -value;
    }

    public static void main(String[] args) throws Exception {
        work(1);
        Agent.instrumentation.retransformClasses(Target.class);
        work(2);
        System.out.println("calls=" + Target.class.getDeclaredField("calls").get(null));
    }
}
