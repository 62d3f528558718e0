package large;

import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;

/** Each round writes a file and makes a request, both with a name of their own. Usage: Probed ROUNDS. */
public final class Probed {
    public static void main(String[] args) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        int rounds = Integer.parseInt(args[0]);
        for (int round = 0; round < rounds; round++) {
            // Letters only, so that it is not taken for an id.
            StringBuilder name = new StringBuilder();
            Integer.toString(round).chars().forEach(digit -> name.append((char) (digit - '0' + 'g')));
            File file = new File(name + ".txt");
            try (OutputStream out = new FileOutputStream(file)) {
                for (int i = 0; i < 10; i++) out.write(new byte[10]);
            }
            URL url = new URL("http://127.0.0.1:" + server.getAddress().getPort() + "/" + name);
            if (((HttpURLConnection) url.openConnection()).getResponseCode() != 204 || !file.delete()) {
                throw new IOException("round " + round + " failed");
            }
        }
        server.stop(0);
        System.out.println("RESULT calls=" + rounds);
    }
}
