package streams;

import java.time.Duration;
import java.util.Collections;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends 25 records to the topic "new-orders" of the broker in the argument, and reads them back. */
public final class RoundTrip {
    public static void main(String[] args) {
        Properties settings = new Properties();
        settings.put("bootstrap.servers", args[0]);
        settings.put("client.id", "till");
        StringSerializer out = new StringSerializer();
        try (KafkaProducer<String, String> producer = new KafkaProducer<>(settings, out, out)) {
            for (int i = 0; i < 25; i++) producer.send(new ProducerRecord<>("new-orders", 0, "key", "secret"));
            producer.flush();
        }
        StringDeserializer in = new StringDeserializer();
        settings.put("auto.offset.reset", "earliest");
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(settings, in, in)) {
            consumer.assign(Collections.singleton(new TopicPartition("new-orders", 0)));
            for (int read = 0; read < 25; ) read += consumer.poll(Duration.ofSeconds(1)).count();
        }
    }
}
