import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;

/**
 * Calls each public constructor and static method of some classes, in the order of their names, with 0 and then 1
 * and so on as the first argument. Usage: Drive INPUTS CLASS...
 */
public final class Drive {
    public static void main(String[] args) throws Exception {
        int inputs = Integer.parseInt(args[0]);
        for (String name : Arrays.copyOfRange(args, 1, args.length)) {
            try {
                Class<?> type = Class.forName(name);
                Method[] methods = type.getDeclaredMethods();
                Arrays.sort(methods, Comparator.comparing(Method::getName));
                for (Constructor<?> constructor : type.getConstructors()) call(constructor, inputs);
                for (Method method : methods) if (Modifier.isPublic(method.getModifiers())) call(method, inputs);
            } catch (VerifyError e) {
                Hooks.say("rejected " + name);
                if (!name.startsWith("Invalid")) throw e;
            }
        }
    }

    private static void call(Executable target, int inputs) throws Exception {
        for (int input = 0; input < inputs; input++) {
            Object[] arguments = Arrays.copyOf(new Object[] {input, -7L, "text"}, target.getParameterCount());
            Hooks.failAt = System.getProperty("failAt", " ").charAt(0);
            try {
                Hooks.say("gave " + Hooks.describe(target instanceof Method
                        ? ((Method) target).invoke(null, arguments)
                        : ((Constructor<?>) target).newInstance(arguments)));
            } catch (InvocationTargetException e) {
                Hooks.say("threw " + Hooks.describe(e.getCause()));
            }
        }
    }
}
