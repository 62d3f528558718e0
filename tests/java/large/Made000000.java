package large;

/** What {@link Classes} makes copies of. */
final class Made000000 implements Runnable {
    static {
        Classes.INSTANCES.add(new Made000000());
    }

    @Override
    public void run() {
        Classes.sink = step(Classes.sink);
    }

    private static int step(int value) {
        return value % 7 == 0 ? Integer.toString(value).length() : value + 1;
    }
}
