package app;

/**
 * Runs another program twice, so that an agent can be attached in between. It prints "ready" and waits for a line of
 * input there. Usage: Late CLASS.
 */
public final class Late {
    public static void main(String[] args) throws Exception {
        run(args[0]);
        System.out.println("ready");
        System.in.read();
        run(args[0]);
    }

    private static void run(String program) throws ReflectiveOperationException {
        Class.forName(program).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
    }
}
