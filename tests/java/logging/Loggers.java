package logging;

import java.util.Scanner;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Answers each line of stdin with whether Logback, Log4j 2 and java.util.logging would log at debug level. */
public final class Loggers {
    public static void main(String[] args) {
        org.slf4j.Logger logback = org.slf4j.LoggerFactory.getLogger("shop.cart.Cart");
        org.apache.logging.log4j.Logger log4j = org.apache.logging.log4j.LogManager.getLogger("shop.stock.Stock");
        Logger jdk = Logger.getLogger("shop.Mail");
        ((ch.qos.logback.classic.Logger) org.slf4j.LoggerFactory.getLogger("ROOT"))
                .setLevel(ch.qos.logback.classic.Level.INFO);
        System.out.println("ready");
        for (Scanner stdin = new Scanner(System.in); stdin.hasNextLine(); stdin.nextLine()) {
            System.out.println(
                    "done " + logback.isDebugEnabled() + " " + log4j.isDebugEnabled()
                            + " " + jdk.isLoggable(Level.FINE));
        }
    }
}
