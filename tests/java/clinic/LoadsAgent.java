package clinic;

/** Loads an agent through the JDK's attach API. Arguments: the pid, the jar or library, the options. */
public final class LoadsAgent {
    public static void main(String[] args) throws ReflectiveOperationException {
        // By reflection, since the API is not among those of release 8.
        Class<?> api = Class.forName("com.sun.tools.attach.VirtualMachine");
        Object jvm = api.getMethod("attach", String.class).invoke(null, args[0]);
        String load = args[1].endsWith(".jar") ? "loadAgent" : "loadAgentPath";
        api.getMethod(load, String.class, String.class).invoke(jvm, args[1], args[2]);
        api.getMethod("detach").invoke(jvm);
    }
}
