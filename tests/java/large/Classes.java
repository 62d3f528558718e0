package large;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** Defines classes of two methods each, and calls every method once. Usage: Classes COUNT. */
public final class Classes extends ClassLoader {
    public static final List<Runnable> INSTANCES = new ArrayList<>();
    public static int sink;

    public static void main(String[] args)
            throws IOException, InterruptedException, ClassNotFoundException, URISyntaxException {
        byte[] bytes = Files.readAllBytes(Paths.get(Classes.class.getResource("Made000000.class").toURI()));
        String template = new String(bytes, StandardCharsets.ISO_8859_1);
        Classes loader = new Classes();
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            String name = "Made" + Integer.toString(1_000_000 + i).substring(1);
            bytes = template.replace("Made000000", name).getBytes(StandardCharsets.ISO_8859_1);
            Class.forName(loader.defineClass("large." + name, bytes, 0, bytes.length).getName(), true, loader);
        }
        Attach.ifAsked();
        for (Runnable instance : INSTANCES) instance.run();
        System.out.println("RESULT calls=" + 2 * INSTANCES.size());
    }
}
