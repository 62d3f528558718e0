package shop;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.catalina.Context;
import org.apache.catalina.filters.SetCharacterEncodingFilter;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.util.descriptor.web.ErrorPage;
import org.apache.tomcat.util.descriptor.web.FilterDef;
import org.apache.tomcat.util.descriptor.web.FilterMap;

/**
 * Tomcat, HikariCP and H2, under load from its own clients. Arguments: "platform" or "virtual" threads, and the
 * number of rounds. A round is 50 orders and one each of the other pages.
 */
public final class Shop extends HttpServlet {
    private static final long serialVersionUID = 1;
    static final HikariDataSource POOL = new HikariDataSource();
    private static Tomcat tomcat;

    public static void main(String[] args) throws Exception {
        int port = open(args[0].equals("virtual"));
        ExecutorService clients = Executors.newFixedThreadPool(8);
        List<Future<?>> answers = new ArrayList<>();
        for (int round = 0; round < Integer.parseInt(args[1]); round++) {
            for (int order = 0; order < 50; order++) {
                String path = "/orders/" + (round * 50 + order) + "?token=secret";
                answers.add(clients.submit(() -> get(port, path, 200)));
            }
            answers.add(clients.submit(() -> get(port, "/reports/daily", 200)));
            answers.add(clients.submit(() -> get(port, "/import", 200)));
            answers.add(clients.submit(() -> get(port, "/broken", 500)));
        }
        for (Future<?> answer : answers) answer.get();
        clients.shutdown();
        close();
    }

    /** Returns the port. */
    static int open(boolean isVirtual) throws Exception {
        POOL.setJdbcUrl("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1;PASSWORD=secret");
        POOL.setMaximumPoolSize(4);
        try (Connection connection = POOL.getConnection(); Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE orders (id INT, card VARCHAR(20))");
            statement.execute("CREATE ALIAS pause FOR 'shop.Shop.pause'");
        }
        return serve(isVirtual);
    }

    /** Adds a page to the open shop. */
    static void add(String pattern, HttpServlet page) {
        Context context = (Context) tomcat.getHost().findChild("");
        Tomcat.addServlet(context, pattern, page);
        context.addServletMappingDecoded(pattern, pattern);
    }

    static void close() throws Exception {
        // A client has its answer a moment before the servlet returns.
        tomcat.stop();
        POOL.close();
    }

    private static int serve(boolean isVirtual) throws Exception {
        tomcat = new Tomcat();
        tomcat.setSilent(true);
        tomcat.setBaseDir(Files.createTempDirectory(Paths.get(""), "tomcat").toAbsolutePath().toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        if (isVirtual) {
            Object threads = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            tomcat.getConnector().getProtocolHandler().setExecutor((Executor) threads);
        }
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new Shop());
        context.addServletMappingDecoded("/*", "shop");
        FilterDef filter = new FilterDef();
        filter.setFilterName("encoding");
        filter.setFilter(new SetCharacterEncodingFilter());
        context.addFilterDef(filter);
        FilterMap mapping = new FilterMap();
        mapping.setFilterName("encoding");
        mapping.addURLPattern("/*");
        context.addFilterMap(mapping);
        ErrorPage sorry = new ErrorPage();
        sorry.setErrorCode(500);
        sorry.setLocation("/sorry");
        context.addErrorPage(sorry);
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }

    static Void get(int port, String path, int status) throws IOException {
        URI uri = URI.create("http://127.0.0.1:" + port + path);
        HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection();
        if (http.getResponseCode() != status) throw new IOException(path + ": " + http.getResponseCode());
        try (InputStream body = status == 200 ? http.getInputStream() : http.getErrorStream()) {
            while (body != null && body.read() >= 0) continue;
        }
        return null;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String path = request.getPathInfo();
        if (path.equals("/sorry")) return;
        try (Connection connection = POOL.getConnection()) {
            if (path.startsWith("/orders/")) {
                int id = Integer.parseInt(path.substring("/orders/".length()));
                findOrder(connection, id);
                // The same statement as the quick ones, and as the report's, but slow.
                if (id % 50 == 0) checkStock(connection);
            } else if (path.equals("/reports/daily")) {
                dailyReport(connection);
            } else if (path.equals("/import")) {
                importOrders(connection);
            } else {
                connection.prepareStatement("SELECT missing FROM orders").close();
            }
        } catch (SQLException expected) {
            response.sendError(500);
        }
    }

    private static void findOrder(Connection connection, int id) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.executeQuery("SELECT id FROM orders WHERE id = " + id + " AND card <> 'secret'").close();
        }
        try (PreparedStatement statement = connection.prepareStatement("SELECT pause(?)")) {
            statement.setInt(1, 0);
            statement.execute();
        }
    }

    private static void checkStock(Connection connection) throws SQLException {
        slowly(connection);
    }

    private static void dailyReport(Connection connection) throws SQLException {
        slowly(connection);
    }

    private static void slowly(Connection connection) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement("SELECT pause(?)")) {
            statement.setInt(1, 30);
            statement.execute();
        }
    }

    private static void importOrders(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        try (PreparedStatement statement = connection.prepareStatement("INSERT INTO orders VALUES (?, 'secret')")) {
            for (int id = 0; id < 3; id++) {
                statement.setInt(1, id);
                statement.addBatch();
            }
            statement.executeBatch();
        }
        connection.commit();
    }

    /** A function of the database. */
    public static int pause(int millis) throws InterruptedException {
        if (millis > 0) Thread.sleep(millis);
        return millis;
    }
}
