//! The bundled probes on the JDK's own classes, whose private methods and fields move between releases.

use sandweft_tests::probes::counts;
use sandweft_tests::{Java, Output, jdks};

fn each_jdk(work: &str, probes: &str, check: impl Fn(&Output)) {
    for jdk in jdks() {
        let java = Java::new("io.Jdk").on(jdk).arg(work).option("-Xverify:all");
        let run = java.profile(&format!("probe={probes},probeEvents=*,shutdownTimeout=60s")).run();
        assert_eq!(run.logs(), [""; 0]);
        check(&run);
    }
}

#[test]
fn files_counts_bytes_by_path() {
    each_jdk("files", "files", |run| {
        let ours = |field| {
            let mut payloads = run.records().payloads("files", field);
            payloads.retain(|name, sum| name.ends_with(".dat") && !name.contains('/') && *sum > 0);
            payloads
        };
        let sizes = [("stream", 1021), ("random", 8), ("channel", 20_000)];
        let bytes = sizes
            .iter()
            .flat_map(|(file, size)| ["read", "write"].map(|kind| (format!("{kind}: {file}.dat"), *size)));
        assert_eq!(ours("bytes"), bytes.collect());
        assert_eq!(ours("errors"), counts(&[("open: missing.dat", 1)]));
        assert_eq!((ours("count")["write: stream.dat"], ours("count")["open: channel.dat"]), (3, 2));
        let objects = run.records().control_objects("files");
        let streams: Vec<_> = objects.iter().filter(|object| object["objectName"] == "stream.dat").collect();
        assert!(
            streams.len() == 2 && streams.iter().all(|stream| stream["state"] == "closed"),
            "{streams:?}"
        );
    });
}

#[test]
fn sockets_counts_bytes_by_peer() {
    each_jdk("sockets", "sockets", |run| {
        let expected = [("socket_port", 301), ("channel_port", 500)].into_iter().flat_map(|(port, bytes)| {
            let port = run.result(port);
            let client = format!("{}:{port}", if bytes == 301 { "localhost" } else { "127.0.0.1" });
            [
                (format!("connect: {client}"), 0),
                (format!("write: {client}"), bytes),
                (format!("read: 127.0.0.1 to port {port}"), bytes),
            ]
        });
        assert_eq!(run.records().payloads("sockets", "bytes"), expected.collect());
        let objects = run.records().control_objects("sockets");
        assert!(
            objects.len() == 4 && objects.iter().all(|socket| socket["state"] == "closed"),
            "{objects:?}"
        );
    });
}

#[test]
fn the_jdks_http_server_and_client_count_each_request_once() {
    each_jdk("http", "http-server,http-client", |run| {
        for (probe, start) in [
            ("http-server", "GET ".into()),
            ("http-client", format!("GET http://127.0.0.1:{}", run.result("port"))),
        ] {
            let (users, broken) = (format!("{start}/users/{{id}}"), format!("{start}/broken"));
            assert_eq!(run.records().payloads(probe, "count"), counts(&[(&users, 2), (&broken, 1)]));
            assert_eq!(run.records().payloads(probe, "errors"), counts(&[(&users, 0), (&broken, 1)]));
        }
        assert!(!run.folder.read("records/ProbeEvent.json").contains("secret"));
    });
}
