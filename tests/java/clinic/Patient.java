package clinic;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** Does what each line of stdin says, and answers with "done" and the result. */
public final class Patient {
    private static final Orders ORDERS = new Orders();
    private static final CountDownLatch RELEASE = new CountDownLatch(1);
    private static final List<Thread> THREADS = new ArrayList<>();
    private static volatile boolean loaded = true;
    private static Supplier<?> plugin;
    private static WeakReference<ClassLoader> pluginLoader;

    public static void main(String[] args) throws Exception {
        BufferedReader stdin = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        ORDERS.place(new Order(0, "warm"), 1);
        System.out.println("ready");
        for (String line; (line = stdin.readLine()) != null; ) {
            String[] words = line.split(" ");
            Object result;
            try {
                result = obey(words[0], words.length > 1 ? words[1] : "0");
            } catch (IllegalArgumentException refused) {
                result = refused.getMessage();
            } catch (java.lang.reflect.InvocationTargetException refused) {
                result = refused.getCause().getMessage();
            }
            System.out.println("done " + result);
        }
    }

    private static Object obey(String command, String argument) throws Exception {
        switch (command) {
            case "place":
                return ORDERS.place(new Order(Integer.parseInt(argument), "bob"), 2);
            case "anonymous":
                return ORDERS.place(new Order(Integer.parseInt(argument), null), 2);
            case "nap":
                return ORDERS.nap(Integer.parseInt(argument));
            case "wide":
                return Wide.call(argument.equals("fails"));
            case "lambdas":
                return Pricing.Brief.sum();
            case "fibonacci":
                return Orders.fibonacci(Integer.parseInt(argument));
            case "rename":
                Order order = new Order(1, "before");
                ORDERS.place(order, 1);
                return order.customer = "after";
            case "echo":
                return Orders.echo("\033[2J\n" + argument).length();
            case "flood":
                char[] megabyte = new char[1 << 20];
                Arrays.fill(megabyte, 'x');
                String text = new String(megabyte);
                for (int i = Integer.parseInt(argument); i > 0; i--) Orders.echo(text);
                return argument;
            case "late":
                return ((Pricing) Class.forName("clinic.Pricing$" + argument).getConstructor().newInstance()).price(5);
            case "block":
                CountDownLatch inside = new CountDownLatch(1);
                start(() -> System.out.println("unblocked " + Orders.await(inside, RELEASE, 7)));
                inside.await();
                return "blocked";
            case "pass":
                return Orders.await(new CountDownLatch(1), new CountDownLatch(0), 8);
            case "load":
                start(() -> load(Long.parseLong(argument)));
                return "loaded";
            case "release":
                loaded = false;
                RELEASE.countDown();
                for (Thread thread : THREADS) thread.join();
                return "released";
            case "plugin":
                return callPlugin();
            case "unload":
                plugin = null;
                System.gc();
                return pluginLoader.get() == null;
            case "reflect":
                TreeSet<String> members = new TreeSet<>();
                for (Class<?> type : new Class<?>[] {Orders.class, Order.class}) {
                    for (Object member : type.getDeclaredFields()) members.add(member.toString());
                    for (java.lang.reflect.Executable member : type.getDeclaredMethods()) {
                        members.add(member.toGenericString() + Arrays.toString(member.getParameters())
                                + Arrays.toString(member.getAnnotations())
                                + Arrays.deepToString(member.getParameterAnnotations()));
                    }
                }
                return members + Arrays.toString(Orders.class.getAnnotations());
            case "memory":
                System.gc();
                for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
                    if (pool.getName().equals(argument)) return pool.getUsage().getUsed();
                }
                return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
            case "retransform":
                return Retransformer.retransform(Class.forName(argument));
            case "exit":
                ORDERS.place(new Order(99, "last"), 1);
                System.exit(0);
                return null;
            default:
                return System.getProperty(argument);
        }
    }

    /** Places orders until it is released, and ends the JVM if a result is ever wrong. */
    private static void load(long pauseNanos) {
        for (int i = 0; loaded; i++) {
            if (ORDERS.place(new Order(i & 7, "load"), 3) != (i & 7) * 30) Runtime.getRuntime().halt(9);
            if (Thread.currentThread().getPriority() != Thread.NORM_PRIORITY) Runtime.getRuntime().halt(9);
            if (pauseNanos > 0) java.util.concurrent.locks.LockSupport.parkNanos(pauseNanos);
        }
    }

    private static Object callPlugin() throws Exception {
        if (plugin == null) {
            URL[] classPath = {Patient.class.getProtectionDomain().getCodeSource().getLocation()};
            ClassLoader loader = new URLClassLoader(classPath, null);
            pluginLoader = new WeakReference<>(loader);
            plugin = (Supplier<?>) loader.loadClass("clinic.Plugin").getConstructor().newInstance();
        }
        new Plugin().get();
        return plugin.get();
    }

    private static void start(Runnable work) {
        Thread thread = new Thread(work, "worker");
        thread.setDaemon(true);
        THREADS.add(thread);
        thread.start();
    }
}
