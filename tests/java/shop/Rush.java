package shop;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;

/** Asks the shop for orders as fast as it answers, and prints the median time for a request once it is warm. */
public final class Rush {
    private static final int WARM_SECONDS = 12;
    private static final int WINDOWS = 21;
    /** Tomcat closes a connection after 100. */
    private static final int REQUESTS_PER_CONNECTION = 99;
    private static final int BLANK_LINE = '\r' << 24 | '\n' << 16 | '\r' << 8 | '\n';
    private static final LongAdder ANSWERED = new LongAdder();
    private static volatile boolean open = true;

    public static void main(String[] args) throws Exception {
        int port = Shop.open(false);
        Thread[] clients = new Thread[4];
        Arrays.setAll(clients, index -> new Thread(() -> ask(port)));
        for (Thread client : clients) client.start();
        Thread.sleep(WARM_SECONDS * 1000L);
        double[] micros = new double[WINDOWS];
        for (int window = 0; window < WINDOWS; window++) {
            long before = ANSWERED.sum();
            long start = System.nanoTime();
            Thread.sleep(250);
            micros[window] = (System.nanoTime() - start) / 1e3 / (ANSWERED.sum() - before);
        }
        open = false;
        for (Thread client : clients) client.join();
        Shop.close();
        Arrays.sort(micros);
        System.out.println("RESULT us_per_request=" + micros[WINDOWS / 2] + " requests=" + ANSWERED.sum());
    }

    /** On plain sockets, so that no agent takes the client for a part of the application. */
    private static void ask(int port) {
        while (open) {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                InputStream in = new BufferedInputStream(socket.getInputStream());
                for (int i = 0; i < REQUESTS_PER_CONNECTION; i++) {
                    // Odd orders are quick.
                    String request = "GET /orders/" + (2 * i + 1) + " HTTP/1.1\r\nHost: shop\r\n\r\n";
                    socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
                    for (int last = 0; last != BLANK_LINE; ) {
                        int next = in.read();
                        if (next < 0) throw new IOException("the shop hung up");
                        last = last << 8 | next;
                    }
                    ANSWERED.increment();
                }
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }
}
