package shop;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** The cost of one pooled statement. With "prepare" each is prepared anew; with "reuse" one is run again. */
public final class Statements {
    private static final String SQL = "SELECT x FROM SYSTEM_RANGE(1, 10) WHERE x = ?";
    private static final int ROUND = 20_000;

    public static void main(String[] args) throws SQLException {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl("jdbc:h2:mem:bench");
            pool.setMaximumPoolSize(1);
            try (Connection connection = pool.getConnection();
                    PreparedStatement kept = connection.prepareStatement(SQL)) {
                long statements = 0;
                long[] rounds = new long[20];
                // The first half warms up.
                for (int round = -rounds.length; round < rounds.length; round++) {
                    long start = System.nanoTime();
                    for (int i = 0; i < ROUND; i++, statements++) {
                        if (args[0].equals("reuse")) {
                            query(kept, i);
                        } else {
                            try (PreparedStatement fresh = connection.prepareStatement(SQL)) {
                                query(fresh, i);
                            }
                        }
                    }
                    if (round >= 0) rounds[round] = System.nanoTime() - start;
                }
                java.util.Arrays.sort(rounds);
                System.out.println("statements=" + statements);
                System.out.println("ns_per_statement=" + (double) rounds[rounds.length / 2] / ROUND);
            }
        }
    }

    private static void query(PreparedStatement statement, int i) throws SQLException {
        statement.setInt(1, i % 10 + 1);
        try (ResultSet rows = statement.executeQuery()) {
            if (!rows.next()) throw new IllegalStateException("no row");
        }
    }
}
