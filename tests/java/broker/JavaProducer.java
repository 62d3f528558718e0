package broker;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Sends MethodArgument records as jvm-profiler does, with Jackson and the Java producer, and prints how many it sends
 * per CPU second once warm. Usage: JavaProducer BROKERS RECORDS.
 */
public final class JavaProducer {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String PROCESS = UUID.randomUUID().toString();

    public static void main(String[] args) throws IOException {
        int records = Integer.parseInt(args[1]);
        Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "acks", "1", "retries", 10,
                "batch.size", 16384, "linger.ms", 0, "buffer.memory", 16384000L);
        ByteArraySerializer bytes = new ByteArraySerializer();
        try (KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(settings, bytes, bytes)) {
            send(producer, records);
            long start = cpuNanos();
            send(producer, records);
            System.out.println("per_cpu_second=" + records * 1e9 / (cpuNanos() - start));
        }
    }

    private static void send(KafkaProducer<byte[], byte[]> producer, int records) throws IOException {
        for (int i = 0; i < records; i++) {
            Map<String, Object> record = new HashMap<>();
            record.put("epochMillis", System.currentTimeMillis());
            record.put("processName", "12345@host");
            record.put("host", "host");
            record.put("processUuid", PROCESS);
            record.put("appId", null);
            record.put("className", "workload.Distinct");
            record.put("methodName", "take");
            record.put("metricName", "arg.1." + i);
            record.put("metricValue", 1.0);
            byte[] value = JSON.writeValueAsString(record).getBytes(StandardCharsets.UTF_8);
            producer.send(new ProducerRecord<>("java_MethodArgument", value));
        }
        producer.flush();
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
