package database;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Joins, groups and sorts in an H2 database. Prints the process's CPU time for each round after the warm-up.
 * Usage: Queries WARM_UP_ROUNDS ROUNDS.
 */
public final class Queries {
    private static final String QUERY = "select c.name, count(*), sum(o.amount) from orders o "
            + "join customers c on c.id = o.customer where o.amount > ? group by c.name order by 3 desc limit 10";

    private static long run(PreparedStatement query, int rounds) throws SQLException {
        long total = 0;
        for (int round = 0; round < rounds; round++) {
            query.setInt(1, round % 10);
            try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) total += rows.getLong(3);
            }
        }
        return total;
    }

    private static long measure(PreparedStatement query, int rounds) throws SQLException {
        return run(query, rounds);
    }

    public static void main(String[] args) throws SQLException {
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:shop");
                Statement setup = database.createStatement()) {
            setup.execute("create table customers(id int primary key, name varchar) as "
                    + "select x, 'customer ' || x from system_range(0, 999)");
            setup.execute("create table orders(id int primary key, customer int, amount int) as "
                    + "select x, mod(x * 31, 1000), mod(x * 17, 100) from system_range(1, 5000)");
            PreparedStatement query = database.prepareStatement(QUERY);
            run(query, Integer.parseInt(args[0]));
            int rounds = Integer.parseInt(args[1]);
            long before = system.getProcessCpuTime();
            long total = measure(query, rounds);
            double micros = (system.getProcessCpuTime() - before) / 1e3 / rounds;
            System.out.println("RESULT total=" + total + " cpu_us_per_round=" + micros);
        }
    }
}
