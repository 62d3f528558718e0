package app;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Control flow that javac writes and that weavers get wrong. */
public final class Flows {
    static class Parent {
        Parent(int value) {
            if (value == 2) throw new IllegalStateException();
        }
    }

    static final class Child extends Parent {
        Child(boolean first) {
            this(first ? 1 : 2);
        }

        Child(int value) {
            super(new Parent(0).hashCode() * 0 + value);
        }
    }

    static class Shape { }

    static final class Circle extends Shape { }

    static final class Square extends Shape { }

    static void onlyThrows() {
        throw new IllegalStateException();
    }

    static void neverReturns(CountDownLatch entered) {
        entered.countDown();
        while (true) LockSupport.park();
    }

    static double wide(long a, double b, int c) {
        try {
            switch (c) {
                case 1: return a;
                case 2: return b;
                case 1000: return -1;
                default: return a + b;
            }
        } finally {
            a++;
        }
    }

    /** The local is declared as Object, so that not even the verifier needs Circle or Square. */
    static Object merge(int kind) {
        Object shape = "none";
        if (kind == 1) shape = new Circle();
        else if (kind == 2) shape = new Square();
        return shape;
    }

    private static void attempt(Runnable call) {
        try {
            call.run();
        } catch (IllegalStateException e) {
            System.out.println("thrown at line " + e.getStackTrace()[0].getLineNumber());
        }
    }

    public static void main(String[] args) throws InterruptedException {
        attempt(() -> new Child(true));
        attempt(() -> new Child(false));
        attempt(Flows::onlyThrows);
        System.out.println(wide(3, 0.5, 0) + " " + merge(0));
        CountDownLatch entered = new CountDownLatch(1);
        Thread stuck = new Thread(() -> neverReturns(entered));
        stuck.setDaemon(true);
        stuck.start();
        entered.await();
    }
}
