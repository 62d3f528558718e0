package webshop;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** A jakarta servlet, called by java.net.http's client in each of its ways. */
public final class WebShop extends HttpServlet {
    private static final long serialVersionUID = 1;

    public static void main(String[] args) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setSilent(true);
        tomcat.setBaseDir(Path.of("tomcat").toAbsolutePath().toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new WebShop()).setAsyncSupported(true);
        context.addServletMappingDecoded("/*", "shop");
        tomcat.start();
        int port = tomcat.getConnector().getLocalPort();
        HttpClient client = HttpClient.newHttpClient();
        for (int id = 1; id <= 3; id++) {
            client.send(request(port, "/carts/" + id + "?token=secret"), BodyHandlers.ofString());
            client.sendAsync(request(port, "/slow/" + id), BodyHandlers.ofString()).get();
        }
        client.send(request(port, "/later"), BodyHandlers.discarding());
        client.send(request(port, "/busy"), BodyHandlers.discarding());
        // Bound but not listening, so the connection is refused and the port is no one else's.
        try (Socket closed = new Socket()) {
            closed.bind(new InetSocketAddress("127.0.0.1", 0));
            HttpRequest down = request(closed.getLocalPort(), "/down");
            client.sendAsync(down, BodyHandlers.ofString()).handle((response, failure) -> failure).get();
        }
        tomcat.stop();
        System.exit(0);
    }

    private static HttpRequest request(int port, String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build();
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) {
        if (request.getPathInfo().equals("/busy")) response.setStatus(503);
        if (request.getPathInfo().equals("/later")) {
            AsyncContext later = request.startAsync();
            CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS).execute(() -> {
                response.setStatus(500);
                later.complete();
            });
        }
        try {
            if (request.getPathInfo().startsWith("/slow")) Thread.sleep(50);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
