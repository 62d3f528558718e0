package org.apache.spark.deploy.worker;

/** Stands in for a standalone worker, which is neither driver nor executor. */
public final class Worker {
    public static void main(String[] args) { }
}
