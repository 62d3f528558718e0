package large;

import java.io.IOException;

/** Makes calls that each have a string of their own, 250,000 a second. Usage: Arguments COUNT. */
public final class Arguments {
    static int take(String value) {
        return value.length();
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Attach.ifAsked();
        int count = Integer.parseInt(args[0]);
        for (int i = 1; i <= count; i++) {
            take("/orders/" + i);
            if (i % 2500 == 0) Thread.sleep(10);
        }
        System.out.println("RESULT calls=" + count);
    }
}
