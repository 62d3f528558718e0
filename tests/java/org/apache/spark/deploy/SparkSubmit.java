package org.apache.spark.deploy;

import java.util.Scanner;
import org.apache.spark.SparkEnv;

/** Stands in for a driver: it has an environment at once, and takes its application id from stdin. */
public final class SparkSubmit {
    public static void main(String[] args) {
        SparkEnv.set(new SparkEnv());
        System.out.println("ready");
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); ) {
            SparkEnv.get().conf().appId = lines.nextLine();
        }
    }
}
