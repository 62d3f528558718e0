package io;

import com.sun.net.httpserver.HttpServer;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Known amounts of I/O through the JDK's own classes. The argument is "files", "sockets" or "http". */
public final class Jdk {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    public static void main(String[] args) throws Exception {
        if (args[0].equals("files")) files();
        if (args[0].equals("sockets")) sockets();
        if (args[0].equals("http")) http();
    }

    private static void files() throws IOException {
        try (FileOutputStream out = new FileOutputStream("stream.dat")) {
            out.write(new byte[1000]);
            out.write(new byte[100], 10, 20);
            out.write(7);
        }
        try (FileInputStream in = new FileInputStream("stream.dat")) {
            in.read();
            while (in.read(new byte[300]) > 0) continue;
        }
        try (RandomAccessFile file = new RandomAccessFile("random.dat", "rw")) {
            file.writeBytes("four");
            file.writeChars("ab");
            file.seek(0);
            file.readFully(new byte[8]);
        }
        Files.write(Paths.get("channel.dat"), new byte[20_000]);
        Files.readAllBytes(Paths.get("channel.dat"));
        try {
            new FileInputStream("missing.dat").close();
        } catch (FileNotFoundException expected) {
            System.out.println("missing");
        }
    }

    private static void sockets() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, LOOPBACK);
                Socket client = new Socket(LOOPBACK, server.getLocalPort());
                Socket served = server.accept()) {
            System.out.println("socket_port=" + server.getLocalPort());
            client.getOutputStream().write(new byte[300]);
            client.getOutputStream().write(1);
            new DataInputStream(served.getInputStream()).readFully(new byte[301]);
        }
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
                SocketChannel client = SocketChannel.open(server.getLocalAddress());
                SocketChannel served = server.accept()) {
            System.out.println("channel_port=" + server.socket().getLocalPort());
            client.write(ByteBuffer.allocate(500));
            for (ByteBuffer buffer = ByteBuffer.allocate(500); buffer.hasRemaining(); ) served.read(buffer);
        }
    }

    private static void http() throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(exchange.getRequestURI().getPath().equals("/broken") ? 500 : 204, -1);
            exchange.close();
        });
        server.start();
        System.out.println("port=" + server.getAddress().getPort());
        for (String path : new String[] {"/users/1?token=secret", "/users/2", "/broken"}) {
            URI uri = URI.create("http://me:secret@127.0.0.1:" + server.getAddress().getPort() + path);
            HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection();
            System.out.println(http.getResponseCode() + " " + http.getHeaderField("Date").isEmpty());
        }
        server.stop(0);
    }
}
