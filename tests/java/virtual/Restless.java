package virtual;

import java.util.Scanner;

/**
 * A virtual thread yields without end, while others take the lock that its mounts need. Each line of stdin is a
 * number of yields to wait for.
 */
public final class Restless {
    private static volatile long yields;

    public static void main(String[] args) throws InterruptedException {
        Thread restless = Thread.ofVirtual().start(() -> {
            while (true) {
                yields++;
                Thread.yield();
            }
        });
        for (int i = 0; i < 2; i++) {
            Thread.ofPlatform().daemon().start(() -> {
                while (true) restless.getState();
            });
        }
        System.out.println("ready");
        for (Scanner lines = new Scanner(System.in); lines.hasNextLong(); ) {
            long goal = lines.nextLong() + yields;
            while (yields < goal) Thread.sleep(10);
            System.out.println("done waiting");
        }
    }
}
