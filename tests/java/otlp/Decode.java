package otlp;

import com.google.protobuf.util.JsonFormat;
import io.opentelemetry.proto.collector.metrics.v1.ExportMetricsServiceRequest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints each file, an OTLP metrics request, as one line of JSON. Usage: Decode FILE... */
public final class Decode {
    public static void main(String[] args) throws IOException {
        JsonFormat.Printer printer = JsonFormat.printer().omittingInsignificantWhitespace();
        for (String file : args) {
            String json = printer.print(ExportMetricsServiceRequest.parseFrom(Files.readAllBytes(Path.of(file))));
            System.out.write((json + "\n").getBytes(StandardCharsets.UTF_8));
        }
        System.out.flush();
    }
}
