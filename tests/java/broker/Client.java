package broker;

import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Kafka's own clients. Usage: Client BROKERS create MAX_MESSAGE_BYTES TOPIC..., or Client BROKERS read. The latter
 * prints every message as its topic, partition and value.
 */
public final class Client {
    public static void main(String[] args) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", args[0]);
        if (args[1].equals("create")) {
            create(settings, args[2], List.of(args).subList(3, args.length));
        } else {
            read(settings);
        }
    }

    private static void create(Map<String, Object> settings, String maxBytes, List<String> names) throws Exception {
        Map<String, String> limit = Map.of("max.message.bytes", maxBytes);
        try (Admin admin = Admin.create(settings)) {
            admin.createTopics(names.stream().map(name -> new NewTopic(name, 1, (short) 1).configs(limit)).toList())
                    .all()
                    .get();
        }
    }

    private static void read(Map<String, Object> settings) {
        PrintStream out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
        StringDeserializer text = new StringDeserializer();
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(settings, text, text)) {
            List<TopicPartition> all = new ArrayList<>();
            consumer.listTopics().forEach((topic, partitions) ->
                    partitions.forEach(info -> all.add(new TopicPartition(topic, info.partition()))));
            consumer.assign(all);
            consumer.seekToBeginning(all);
            Map<TopicPartition, Long> ends = consumer.endOffsets(all);
            while (all.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                for (ConsumerRecord<String, String> message : consumer.poll(Duration.ofMillis(200))) {
                    if (message.key() != null || message.headers().toArray().length > 0) {
                        throw new AssertionError("a key or a header: " + message);
                    }
                    out.println(message.topic() + " " + message.partition() + " " + message.value());
                }
            }
        }
        out.flush();
    }
}
