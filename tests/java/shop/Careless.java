package shop;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.h2.jdbcx.JdbcConnectionPool;

/** Names columns in several scripts, uses a connection after closing it, and leaks another just before it exits. */
public final class Careless {
    public static void main(String[] args) throws SQLException {
        useAfterClosing();
        // This pool's connections roll themselves back as they close.
        JdbcConnectionPool pool = JdbcConnectionPool.create("jdbc:h2:mem:pooled", "", "");
        pool.getConnection().close();
        pool.dispose();
        DriverManager.getConnection("jdbc:h2:mem:leaked");
        // H2 holds the last session of a thread.
        DriverManager.getConnection("jdbc:h2:mem:closed").close();
        System.gc();
    }

    private static void useAfterClosing() throws SQLException {
        Connection connection = DriverManager.getConnection("jdbc:h2:mem:closed");
        for (String name : new String[] {"né", "une_très_longue_colonne", "とても長い列の名前_with_some_ascii"}) {
            connection.prepareStatement("SELECT 1 AS " + name).execute();
        }
        PreparedStatement late = connection.prepareStatement("SELECT 2");
        connection.close();
        for (Use use : new Use[] {late::execute, connection::commit, () -> connection.prepareStatement("SELECT 3")}) {
            try {
                use.run();
            } catch (SQLException expected) {
                continue;
            }
            throw new IllegalStateException("it is still open");
        }
    }

    private interface Use {
        void run() throws SQLException;
    }
}
