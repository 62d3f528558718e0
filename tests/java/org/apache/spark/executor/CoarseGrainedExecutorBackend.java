package org.apache.spark.executor;

/** Stands in for an executor's main class. */
public final class CoarseGrainedExecutorBackend {
    public static void main(String[] args) { }
}
