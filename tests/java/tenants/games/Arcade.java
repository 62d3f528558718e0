package tenants.games;

import tenants.Host;

public final class Arcade implements Host.Service {
    final String title = "pinball";
    final Thread thread = Thread.currentThread();
    Object player;

    @Override
    public long serve(Object request) {
        player = request;
        long score = System.nanoTime();
        for (int frame = 0; frame < 100_000; frame++) score = tick(score);
        return score;
    }

    /** The hottest method there is. */
    static long tick(long score) {
        return (score ^ score >>> 29) * 0x9e3779b97f4a7c15L + 1;
    }
}
