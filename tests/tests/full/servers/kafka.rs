use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use sandweft_tests::kafka::{Kafka, Message};
use sandweft_tests::{Java, Value, free_port};

use super::{METHOD, TYPES, assert_same, call, certificates, run, serve};

fn values(topics: &BTreeMap<String, Vec<Message>>, topic: &str) -> Vec<Value> {
    topics.get(topic).into_iter().flatten().map(|message| message.value.clone()).collect()
}

#[test]
fn records_arrive_whole_flattened_and_compressed() {
    let kafka = Kafka::start(1, &[], "");
    let broker = kafka.address(0);
    let options = format!("brokerList=127.0.0.1:{},{broker}", free_port());
    let plain = run(serve(&format!(
        "reporter=com.uber.profiling.reporters.KafkaOutputReporter,{options},topicPrefix=p_"
    )));
    let flat = run(serve(&format!("reporter=flatten-kafka,{options},topicPrefix=Flat_,topicLowercase=true")));
    // So short a run that its topics are made while it exits, and with more than one compressed block.
    let compressed = ["gzip", "snappy", "lz4"].map(|codec| {
        let options =
            format!("reporter=kafka,brokerList={broker},topicPrefix={codec}_,kafka.compression={codec}");
        let flood = Java::new("app.Flood").args(["3000", "50"]);
        (
            codec,
            flood.profile(&format!("{options},argumentProfiling=app.Flood.take.1,shutdownTimeout=60s")).run(),
        )
    });

    let topics = kafka.read();
    for kind in TYPES {
        assert_same(kind, values(&topics, &format!("p_{kind}")), &plain.records());
        assert_eq!(
            values(&topics, &format!("flat_{}", kind.to_lowercase())).len(),
            flat.records().all(kind).len()
        );
    }
    let (io, flat_io) = (flat.records().first("IO"), &values(&topics, "flat_io")[0]);
    assert_eq!(flat_io["self-io-rchar-1"], io["self"]["io"]["rchar"].as_u64().unwrap());
    assert_eq!(flat_io["stat-idle-2"], io["stat"][1]["idle"].as_u64().unwrap());
    assert_eq!((flat_io.get("appId"), &flat_io["labels-team"]), (Some(&Value::Null), &"pay day".into()));
    assert!(values(&topics, "flat_cpuandmemory")[0]["memoryPools-Metaspace-usageUsed"].is_u64());

    for ((codec, output), attribute) in compressed.into_iter().zip(1..) {
        assert_same("MethodArgument", values(&topics, &format!("{codec}_MethodArgument")), &output.records());
        let segment = fs::read(kafka.data(0, &format!("{codec}_MethodArgument-0/{:020}.log", 0))).unwrap();
        assert_eq!(segment[22], attribute, "the stored batch is not in {codec}");
    }
}

#[test]
fn tls_and_sasl_let_in_only_whom_they_should() {
    let certificates = certificates();
    let [ca, peer] = ["ca.pem", "peer.pem"].map(|name| certificates.join(name).display().to_string());
    let [mutual, sasl] = [free_port(), free_port()];
    let module = |mechanism: &str, class: &str| {
        format!(
            "listener.name.sasl_ssl.{mechanism}.sasl.jaas.config=org.apache.kafka.common.security.{class};\n"
        )
    };
    let settings = format!(
        "ssl.keystore.type=PEM\nssl.keystore.location={peer}\nssl.truststore.type=PEM\nssl.truststore.location={ca}\n\
         ssl.client.auth=required\nsasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512\n"
    ) + &module("plain", "plain.PlainLoginModule required user_ann=\"pass=word\"")
        + &module("scram-sha-256", "scram.ScramLoginModule required")
        + &module("scram-sha-512", "scram.ScramLoginModule required");
    let kafka = Kafka::start(1, &[("SSL", mutual), ("SASL_SSL", sasl)], &settings);

    let tls = |port| format!("brokerList=127.0.0.1:{port},kafka.tls=true,kafka.trust={ca}");
    let login = |mechanism, (user, password)| {
        format!(
            "{},kafka.sasl.mechanism={mechanism},kafka.sasl.username={user},kafka.sasl.password={password}",
            tls(sasl)
        )
    };
    let accepted = [
        ("mutual", format!("{},kafka.identity={peer}", tls(mutual))),
        ("plain", login("PLAIN", ("ann", "pass=word"))),
        ("scram256", login("SCRAM-SHA-256", Kafka::SCRAM_USER)),
        ("scram512", login("scram-sha-512", Kafka::SCRAM_USER)),
    ]
    .map(|(name, options)| {
        let options = format!("reporter=kafka,topicPrefix={name}_,shutdownTimeout=60s,{options}");
        (name, Java::new("workload.Hello").profile(&options).run())
    });
    for (options, reason) in [
        (login("SCRAM-SHA-256", (Kafka::SCRAM_USER.0, "hunter2")), "refused the log-in"),
        (format!("brokerList=127.0.0.1:{sasl},kafka.tls=true"), "certificate"),
        (format!("brokerList=127.0.0.1:{sasl}"), "kafka.tls"),
        (tls(sasl), "kafka.sasl"),
        (tls(mutual), "kafka"),
    ] {
        let mut process =
            Java::new("app.Serve").agent(&format!("reporter=kafka,topicPrefix=refused_,{options}")).start();
        process.wait_for_stderr(reason);
        assert!(!process.finish().success().stderr.contains("hunter2"));
    }

    let topics = kafka.read();
    for (name, output) in accepted {
        assert_same("ProcessInfo", values(&topics, &format!("{name}_ProcessInfo")), &output.records());
    }
    assert!(!topics.keys().any(|topic| topic.starts_with("refused_")));
}

#[test]
fn a_missing_topic_or_an_oversized_record_holds_up_nothing_else() {
    let kafka = Kafka::start(1, &[], "auto.create.topics.enable=false");
    kafka.create(5000, &TYPES.into_iter().filter(|kind| *kind != "AgentStatus").collect::<Vec<_>>());
    let mut process = serve(&format!("reporter=kafka,brokerList={}", kafka.address(0))).start();
    (0..100).for_each(|number| {
        process.send_line(&number.to_string().repeat(if number == 50 { 5000 } else { 1 }))
    });
    process.wait_for_stderr("AgentStatus: it does not exist");
    process.wait_until("the queue runs empty", |process| {
        let status = process.records().last("AgentStatus");
        let kafka =
            status["plugins"].as_array().unwrap().iter().find(|plugin| plugin["name"] == "kafka").unwrap();
        kafka["dropped"].as_u64().unwrap() > 5
    });
    let records = process.finish().success().records();

    let topics = kafka.read();
    assert_same("CpuAndMemory", values(&topics, "CpuAndMemory"), &records);
    assert_eq!((records.all("MethodArgument").len(), values(&topics, "MethodArgument").len()), (100, 99));
}

#[test]
fn no_record_is_lost_to_a_change_of_leader_or_a_restart() {
    let mut kafka = Kafka::start(2, &[], "");
    // It has to learn of the other broker, and to use it when this one is gone.
    let mut process = serve(&format!("reporter=kafka,brokerList={},syncMode=true", kafka.address(1))).start();
    (0..4).for_each(|number| call(&mut process, &format!("both {number}")));
    let has_arrived = |kafka: &Kafka, argument: &str| {
        values(&kafka.read(), "MethodArgument")
            .iter()
            .any(|record| record["metricName"] == format!("arg.1.{argument}"))
    };
    process.wait_until("the first records arrive", |_| has_arrived(&kafka, "both 3"));

    kafka.stop_broker(1);
    (0..4).for_each(|number| call(&mut process, &format!("one {number}")));
    process.wait_until("records arrive at the new leader", |_| has_arrived(&kafka, "one 3"));

    kafka.stop_broker(0);
    (0..4).for_each(|number| call(&mut process, &format!("none {number}")));
    kafka.start_broker(0);
    process.wait_until("the queued records arrive", |_| has_arrived(&kafka, "none 3"));
    let records = process.finish().success().records();
    assert_eq!(records.calls(METHOD), 12);

    let topics = kafka.read();
    for kind in TYPES {
        // A request whose answer was lost is sent again, so a record may stand twice.
        let distinct = |values: Vec<Value>| values.iter().map(Value::to_string).collect::<BTreeSet<_>>();
        assert_eq!(distinct(values(&topics, kind)), distinct(records.all(kind)), "{kind}");
    }
    let partitions: BTreeSet<_> = topics["MethodArgument"].iter().map(|message| message.partition).collect();
    assert_eq!(partitions.len(), 2);
}
