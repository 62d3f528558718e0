package shop;

import com.zaxxer.hikari.HikariDataSource;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.PreparedStatement;

/** Prepares a statement and prints "ready". After a line of input it runs that, and forgets to return a connection. */
public final class Leak {
    public static void main(String[] args) throws Exception {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl("jdbc:h2:mem:leak");
        pool.setMaximumPoolSize(2);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        try (Connection connection = pool.getConnection();
                PreparedStatement old = connection.prepareStatement("SELECT 1")) {
            System.out.println("ready");
            input.readLine();
            old.execute();
            connection.prepareStatement("SELECT 2 + 2").execute();
        }
        forget(pool);
        while (input.readLine() != null) System.gc();
    }

    private static void forget(HikariDataSource pool) throws Exception {
        pool.getConnection();
    }
}
