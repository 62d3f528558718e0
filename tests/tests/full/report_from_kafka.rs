//! `sandweft report --kafka`, on a real broker.

use sandweft_tests::kafka::Kafka;
use sandweft_tests::report::Report;
use sandweft_tests::{Java, Records, cli, free_port};

#[test]
fn topics_give_what_files_do_whatever_the_compression() {
    let kafka = Kafka::start(1, &[], "num.partitions=3");
    let broker = kafka.address(0);
    let absent = format!("127.0.0.1:{}", free_port());
    for codec in ["gzip", "snappy", "lz4"] {
        let options = format!(
            "reporter=kafka,brokerList={broker},topicPrefix={codec}_,kafka.compression={codec},\
             argumentProfiling=app.Flood.take.1,shutdownTimeout=60s"
        );
        let run = Java::new("app.Flood").args(["3000", "50"]).profile(&options).run();
        let files = Report::of(&run.folder, &[Records::OUTPUT_DIR]);
        let topics = Report::of(
            &run.folder,
            &["--kafka", &format!("{absent},{broker}"), "--topic-prefix", &format!("{codec}_")],
        );
        assert!(files.data["run"]["counts"]["MethodArgument"].as_u64() >= Some(3000));
        assert_eq!(topics.data["run"]["counts"], files.data["run"]["counts"], "{codec}");
    }
    for (args, message) in [
        (&[&absent[..]][..], "cannot reach the broker"),
        (&[&broker], "try --topic-prefix '"),
        (&[&broker, "--topic-prefix", "lz4_", "--since", "1ms"], "no records"),
    ] {
        let output = cli(["report", "--kafka"]).args(args).output();
        assert!(!output.status.success() && output.stderr.contains(message), "{output:?}");
    }
}
