package app;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * Prints "ready", then handles and echoes each line of stdin. The lines "exit", "halt" and "throw" end it in that
 * way; the end of input makes main return.
 */
public final class Serve {
    private static final BufferedReader STDIN = new BufferedReader(new InputStreamReader(System.in));

    static String handle(String request) {
        return request;
    }

    public static void main(String[] args) throws IOException {
        System.out.println("ready");
        for (String line; (line = STDIN.readLine()) != null; ) {
            System.out.println(handle(line));
            if (line.equals("exit")) System.exit(3);
            if (line.equals("halt")) Runtime.getRuntime().halt(4);
            if (line.equals("throw")) throw new IllegalStateException("asked to");
        }
    }
}
