package tenants;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import tenants.bank.Account;
import tenants.bank.Ledger;
import tenants.games.Arcade;

/** Runs two tenants' code on one thread. Each argument, or else each line of input, is a number of rounds. */
public final class Host {
    /** An interface that both tenants implement. */
    public interface Service {
        long serve(Object request);
    }

    private static long rounds;
    private static long sink;

    public static void main(String[] args) throws IOException {
        Thread.currentThread().setName("secret-thread");
        double nanosPerRound = 0;
        for (String count : args) nanosPerRound = serve(Integer.parseInt(count));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; args.length == 0 && (line = input.readLine()) != null; ) {
            serve(Integer.parseInt(line));
            System.out.println("done " + (sink != 1));
        }
        System.out.println("rounds=" + rounds + " ns_per_round=" + nanosPerRound);
    }

    private static double serve(int count) {
        long start = System.nanoTime();
        for (int i = 0; i < count; i++, rounds++) sink += new Ledger(new Arcade()).serve(new Account());
        return (System.nanoTime() - start) / (double) count;
    }
}
