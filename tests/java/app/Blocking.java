package app;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.channels.Selector;

/** Blocks in ways that a signal would cut short, and prints how long each took. */
public final class Blocking {
    private static final int MILLIS = 300;

    private interface Call {
        void run() throws Exception;
    }

    private static void time(String name, Call call) throws Exception {
        long start = System.nanoTime();
        try {
            call.run();
        } catch (SocketTimeoutException expected) {
        }
        System.out.println(name + "=" + (System.nanoTime() - start) / 1e6);
        if (Thread.interrupted()) throw new IllegalStateException("interrupted in " + name);
    }

    public static void main(String[] args) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Selector selector = Selector.open()) {
            server.setSoTimeout(MILLIS);
            time("accept", server::accept);
            time("select", () -> selector.select(MILLIS));
            time("sleep", () -> Thread.sleep(MILLIS));
        }
    }
}
