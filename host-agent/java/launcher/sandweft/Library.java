package sandweft;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The native library in the jar. It is unpacked once per user and build, so that later starts are quick. */
final class Library {
    private static final int WRITABLE_BY_OTHERS = 0022;
    private static final int STICKY = 01000;

    private static ZipFile jar;

    private final ZipEntry entry;

    private Library(ZipEntry entry) {
        this.entry = entry;
    }

    static Library forThisPlatform() throws IOException, Refusal {
        String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
        if (platform.startsWith("Linux-") && usesMusl()) {
            platform += "-musl";
        }
        ZipEntry entry = jar().getEntry("sandweft/" + platform + "/libsandweft.so");
        if (entry == null) {
            throw new Refusal("this jar has no native library for " + platform + "; use one built for it");
        }
        return new Library(entry);
    }

    /** No property tells, and a machine may have both C libraries. */
    private static boolean usesMusl() throws IOException {
        return new String(readAll(new FileInputStream("/proc/self/maps")), StandardCharsets.ISO_8859_1)
                .contains("/ld-musl-");
    }

    static List<String> candidateFolders() {
        List<String> folders = new ArrayList<>();
        List<String> lastResorts = new ArrayList<>();
        for (String property : new String[] {"sandweft.tmpdir", "java.io.tmpdir", "user.home", "user.dir"}) {
            String folder = System.getProperty(property);
            // The JVM gives "?" as the home of a user that it cannot look up.
            if (folder != null && !"?".equals(folder)) {
                boolean isChosen = "sandweft.tmpdir".equals(property);
                (isChosen || !letsOthersRename(folder) ? folders : lastResorts).add(folder);
            }
        }
        folders.addAll(lastResorts);
        return folders;
    }

    /** There another user could swap our folder for their own, between its check and the load. */
    private static boolean letsOthersRename(String folder) {
        try {
            int mode = (Integer) Files.getAttribute(Paths.get(folder), "unix:mode");
            return (mode & WRITABLE_BY_OTHERS) != 0 && (mode & STICKY) == 0;
        } catch (IOException | IllegalArgumentException reportedWhenUsed) {
            return false;
        }
    }

    Path unpackUnder(String parent) throws IOException {
        // The user's name is not known in every container, but the id is.
        Object user = Files.getAttribute(Paths.get("/proc/self"), "unix:uid");
        Path folder = Paths.get(parent, ".sandweft-" + user).toAbsolutePath();
        FileAttribute<?> ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
        try {
            Files.createDirectory(folder, ownerOnly);
        } catch (FileAlreadyExistsException expected) {
            // Whoever can write to it chooses the code that this JVM runs.
            int mode = (Integer) Files.getAttribute(folder, "unix:mode", LinkOption.NOFOLLOW_LINKS);
            Object owner = Files.getAttribute(folder, "unix:uid", LinkOption.NOFOLLOW_LINKS);
            if (!owner.equals(user) || (mode & WRITABLE_BY_OTHERS) != 0) {
                throw new IOException(folder + " is not private to this user");
            }
        }
        Path file = folder.resolve("libsandweft-" + Long.toHexString(entry.getCrc()) + ".so");
        if (file.toFile().length() != entry.getSize()) {
            // Other JVMs may be starting too, so the name appears only once the file is whole.
            Path partial = folder.resolve(Paths.get("/proc/self").toRealPath().getFileName() + "-" + System.nanoTime());
            try {
                if (!Files.isExecutable(Files.createFile(partial, ownerOnly))) {
                    throw new IOException("it is mounted noexec");
                }
                copy(jar().getInputStream(entry), Files.newOutputStream(partial));
                Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(partial);
            }
        }
        return file;
    }

    /** Read straight from the jar: a class loader's resources cost far more to start. */
    static byte[] resource(String name) throws IOException {
        return readAll(jar().getInputStream(jar().getEntry("sandweft/" + name)));
    }

    private static byte[] readAll(InputStream source) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        copy(source, bytes);
        return bytes.toByteArray();
    }

    /** Closes both. */
    private static void copy(InputStream source, OutputStream sink) throws IOException {
        byte[] chunk = new byte[8192];
        try (InputStream in = source; OutputStream out = sink) {
            for (int length = in.read(chunk); length >= 0; length = in.read(chunk)) {
                out.write(chunk, 0, length);
            }
        }
    }

    private static synchronized ZipFile jar() throws IOException {
        if (jar == null) {
            try {
                jar = new ZipFile(new File(Library.class.getProtectionDomain().getCodeSource().getLocation().toURI()));
            } catch (URISyntaxException malformed) {
                throw new IOException(malformed);
            }
        }
        return jar;
    }
}
