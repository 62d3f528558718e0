package checkout;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;

/** A shop on Tomcat, on loopback, with customers of its own. It runs until stdin ends. */
public final class Server {
    public static void main(String[] args) throws IOException, LifecycleException {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "checkout", new CheckoutServlet());
        context.addServletMappingDecoded("/checkout", "checkout");
        tomcat.start();

        String page = "http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/checkout?currency=";
        visit(page + "eur");
        visit(page + "USD");
        Thread customers = new Thread(() -> shop(page), "customers");
        customers.setDaemon(true);
        customers.start();
        System.out.println("ready");
        System.in.read();
        System.exit(0);
    }

    private static void shop(String page) {
        try {
            for (int visit = 1; ; visit++) {
                visit(page + (visit % 20 == 0 ? "eur" : visit % 2 == 0 ? "EUR" : "USD"));
                Thread.sleep(10);
            }
        } catch (IOException | InterruptedException failure) {
            System.out.println("failed: " + failure);
        }
    }

    private static void visit(String address) throws IOException {
        try (InputStream page = URI.create(address).toURL().openStream()) {
            page.skip(Long.MAX_VALUE);
        }
    }
}
