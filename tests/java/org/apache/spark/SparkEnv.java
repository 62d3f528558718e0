package org.apache.spark;

/** Stands in for Spark's class. */
public final class SparkEnv {
    private static volatile SparkEnv current;
    private final SparkConf conf = new SparkConf();

    public static SparkEnv get() {
        return current;
    }

    public static void set(SparkEnv env) {
        current = env;
    }

    public SparkConf conf() {
        return conf;
    }
}
