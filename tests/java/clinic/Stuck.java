package clinic;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.concurrent.CompletableFuture;

/** Calls that block until they are released, and that an interrupt would damage. */
final class Stuck {
    private static final CompletableFuture<Integer> RELEASED = new CompletableFuture<>();
    private static final Pipe PIPE = open();

    private static Pipe open() {
        try {
            return Pipe.open();
        } catch (IOException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static int read() throws IOException {
        return PIPE.source().read(ByteBuffer.allocate(1));
    }

    static int joinThenWrite() throws IOException {
        RELEASED.join();
        return PIPE.sink().write(ByteBuffer.allocate(1));
    }

    static void release() {
        RELEASED.complete(7);
    }

    static boolean isWhole() {
        return PIPE.source().isOpen() && PIPE.sink().isOpen() && Slow.VALUE == 7;
    }

    static final class Slow {
        static final int VALUE;

        static {
            try {
                VALUE = RELEASED.get();
            } catch (InterruptedException | java.util.concurrent.ExecutionException failure) {
                throw new IllegalStateException(failure);
            }
        }
    }
}
