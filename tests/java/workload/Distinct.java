package workload;

/** Makes many records: each call has an argument of its own. Usage: Distinct BURSTS CALLS PAUSE_MILLIS. */
public final class Distinct {
    static int take(int value) {
        return value;
    }

    public static void main(String[] args) throws InterruptedException {
        int next = 0;
        for (int bursts = Integer.parseInt(args[0]); bursts > 0; bursts--) {
            for (int calls = Integer.parseInt(args[1]); calls > 0; calls--) take(next++);
            Thread.sleep(Integer.parseInt(args[2]));
        }
        System.out.println("calls=" + next);
    }
}
