package clinic;

/** Has more arguments than a hook can carry. */
final class Wide {
    static int sum(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
        return a + b + c + d + e + f + g + h + i;
    }
}
