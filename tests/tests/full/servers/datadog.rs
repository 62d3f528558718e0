use std::net::UdpSocket;
use std::thread;

use sandweft_tests::PATIENCE;
use statsd_parser::Metric;

use super::{run, serve};

#[test]
fn a_dogstatsd_parser_reads_every_line() {
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    server.set_read_timeout(Some(PATIENCE)).unwrap();
    let address = server.local_addr().unwrap();
    let receiver = thread::spawn(move || {
        let (mut messages, mut buffer) = (Vec::new(), [0; 65_536]);
        // The test ends this with an empty datagram.
        while let length @ 1.. = server.recv(&mut buffer).unwrap() {
            assert!(length <= 1400);
            let lines = str::from_utf8(&buffer[..length]).unwrap().split('\n');
            messages
                .extend(lines.map(|line| statsd_parser::parse(line).unwrap_or_else(|_| panic!("{line}"))));
        }
        messages
    });
    let options = format!(
        "datadog.statsd.hostname=127.0.0.1,datadog.statsd.port={},datadog.statsd.prefix=jvm",
        address.port()
    );
    let records =
        run(serve(&format!("reporter=com.uber.profiling.reporters.DatadogOutputReporter,{options}")))
            .records();
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(&[], address).unwrap();
    let messages = receiver.join().unwrap();

    let gauges = |name: &str, (tag, value): (&str, &str)| -> Vec<f64> {
        let wanted = messages.iter().filter(|message| {
            message.name == name
                && message.tags.as_ref().and_then(|tags| tags.get(tag)).is_some_and(|found| found == value)
        });
        wanted
            .map(
                |message| {
                    if let Metric::Gauge(gauge) = &message.metric {
                        gauge.value
                    } else {
                        panic!("{message:?}")
                    }
                },
            )
            .collect()
    };
    let memory = records.first("CpuAndMemory");
    let process = ("processUuid", memory["processUuid"].as_str().unwrap());
    assert_eq!(gauges("jvm.heapMemoryTotalUsed", process)[0], memory["heapMemoryTotalUsed"]);
    assert_eq!(
        gauges("jvm.self.io.rchar", ("team", "pay_day"))[0],
        records.first("IO")["self"]["io"]["rchar"]
    );
    assert_eq!(gauges("jvm.memoryPools.usageMax", ("name", "Metaspace"))[0], -1.0);
    assert_eq!(gauges("jvm.duration.count", ("methodName", "handle")), [1.0; 3]);
    assert_eq!(gauges("jvm.arg", ("value", r#"a_b_c=d_e_f"g\h/i.j%s;{k}_é"#)), [1.0]);
    let runnable = records.samples(|record| record["threadState"] == "RUNNABLE");
    assert_eq!(gauges("jvm.count", ("threadState", "RUNNABLE")).iter().sum::<f64>(), runnable as f64);
}
