package org.apache.spark;

import java.util.NoSuchElementException;

/** Stands in for Spark's class. */
public final class SparkConf {
    public volatile String appId;

    public String getAppId() {
        if (appId == null) throw new NoSuchElementException("spark.app.id");
        return appId;
    }
}
