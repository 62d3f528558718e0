package tenants.bank;

import tenants.Host;

public final class Ledger implements Host.Service {
    private final Host.Service rewards;

    public Ledger(Host.Service rewards) {
        this.rewards = rewards;
    }

    @Override
    public long serve(Object account) {
        return post("secret-transfer") + secretBonus(account);
    }

    long post(String entry) {
        return entry.length();
    }

    private long secretBonus(Object account) {
        return rewards.serve(account);
    }
}
