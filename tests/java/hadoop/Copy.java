package hadoop;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Known amounts of I/O through the local file system, which wraps a raw one and keeps checksums beside the data. */
public final class Copy {
    public static void main(String[] args) throws IOException {
        FileSystem files = FileSystem.getLocal(new Configuration());
        Path path = new Path("data/part-0");
        try (FSDataOutputStream out = files.create(path)) {
            out.write(new byte[10_000]);
            out.writeInt(7);
        }
        try (FSDataInputStream in = files.open(path)) {
            while (in.read(new byte[4096]) > 0) continue;
            in.readFully(100, new byte[50]);
            in.seek(0);
            in.readFully(new byte[6]);
        }
        files.delete(path, false);
    }
}
