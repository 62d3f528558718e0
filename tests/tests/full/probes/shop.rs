//! `jdbc` and `http-server` on Tomcat, HikariCP and H2.

use std::collections::BTreeMap;

use sandweft_tests::probes::{counts, joined};
use sandweft_tests::{Folder, Java, Jdk, Records, jdks, jdks_from, json};

const ROUNDS: u64 = 30;
const ORDERS: u64 = 50 * ROUNDS;
const PAUSE: &str = "SELECT pause(?)";

fn under_load(jdk: Jdk, threads: &str) {
    let options = "probe=jdbc,probe=http-server,probeEvents=jdbc,probeEventThreshold=29ms,metricInterval=1s,shutdownTimeout=60s";
    let java = Java::new("shop.Shop").on(jdk).option("-XX:TieredStopAtLevel=1");
    let run = java.args([threads, &ROUNDS.to_string()]).profile(options).run();
    let records = run.records();
    assert_eq!(run.logs(), [""; 0]);

    let (orders, report) = ("GET /orders/{id}", "GET /reports/daily");
    let requests = [(orders, ORDERS), (report, ROUNDS), ("GET /import", ROUNDS), ("GET /broken", ROUNDS)];
    assert_eq!(records.payloads("http-server", "count"), counts(&requests));
    assert_eq!(records.payloads("http-server", "errors")["GET /broken"], ROUNDS);
    let mut statements = records.payloads("jdbc", "count");
    let connections = statements.remove("connection: (connect jdbc:h2:mem:shop)").unwrap();
    let expected = [
        ("connection: (get connection)", ORDERS + 3 * ROUNDS + 1),
        ("statement: CREATE TABLE orders (id INT, card VARCHAR(?))", 1),
        ("statement: CREATE ALIAS pause FOR ?", 1),
        ("statement: SELECT id FROM orders WHERE id = ? AND card <> ?", ORDERS),
        ("prepared: SELECT pause(?)", ORDERS + 2 * ROUNDS),
        ("prepared: SELECT missing FROM orders", ROUNDS),
        ("batch: INSERT INTO orders VALUES (?, ?)", ROUNDS),
        // H2 commits again when the pool turns auto-commit back on.
        ("transaction: COMMIT", 2 * ROUNDS),
    ];
    assert_eq!(statements, counts(&expected));
    assert_eq!(records.splits_of("jdbc", PAUSE), counts(&[(orders, ORDERS + ROUNDS), (report, ROUNDS)]));

    let mut slow = BTreeMap::new();
    for event in records.all("ProbeEvent").iter().filter(|event| event["payload"] == PAUSE) {
        // On a busy machine a quick statement can be slow too.
        if let Some((_, callers)) = joined(&event["stacktrace"]).split_once("shop.Shop.slowly > ") {
            let caller = callers.split(' ').next().unwrap();
            *slow.entry(format!("{} {caller}", joined(&event["splits"]))).or_default() += 1;
        }
    }
    let expected = [
        ("GET /orders/{id} shop.Shop.checkStock", ROUNDS),
        ("GET /reports/daily shop.Shop.dailyReport", ROUNDS),
    ];
    assert_eq!(slow, counts(&expected));

    let objects = records.control_objects("jdbc");
    let real: Vec<_> = objects.iter().filter(|object| object["lease"] == false).collect();
    assert!(real.len() as u64 == connections && connections <= 4, "{real:?}");
    assert!(
        real.iter()
            .all(|connection| connection["objectName"] == "jdbc:h2:mem:shop"
                && connection["state"] == "closed")
    );
    assert_eq!(
        real.iter().filter_map(|connection| connection["count"].as_u64()).sum::<u64>(),
        2 * ORDERS + 6 * ROUNDS + 2
    );
    assert_no_secret(&run.folder);
}

fn assert_no_secret(folder: &Folder) {
    for kind in ["ProbeHotSpot", "ProbeEvent", "ControlObject"] {
        assert!(!folder.read(&format!("{}/{kind}.json", Records::OUTPUT_DIR)).contains("secret"), "{kind}");
    }
}

#[test]
fn requests_and_statements_are_exact_and_slow_ones_have_their_route_and_caller() {
    [Jdk(8), Jdk(17)].into_iter().for_each(|jdk| under_load(jdk, "platform"));
}

#[test]
fn the_same_holds_on_virtual_threads() {
    jdks_from(21).into_iter().for_each(|jdk| under_load(jdk, "virtual"));
}

#[test]
fn a_late_probe_finds_the_pool_open_and_a_connection_that_leaks() {
    let java = Java::new("shop.Leak").file("agent.yaml", "{}");
    let mut process = java.profile("configFile=agent.yaml,metricInterval=200").start();
    process.wait_for_line("ready");
    process.folder().write("agent.yaml", "probe: jdbc\n");
    process.wait_for_stderr("the changed config is in force");
    let objects = |records: Records| records.control_objects("jdbc");
    while objects(process.records()).iter().all(|object| object["state"] != "leaked") {
        let reports = process.records().all("AgentStatus").len();
        assert!(reports < 300, "no leak was found");
        process.send_line("go on");
        process.wait_until("a report", |process| process.records().all("AgentStatus").len() > reports);
    }
    let records = process.finish().success().records();
    let statements = records.payloads("jdbc", "count");
    assert_eq!(
        (
            statements["prepared: (statement prepared before the probe started)"],
            statements["prepared: SELECT ? + ?"]
        ),
        (1, 1)
    );
    let objects = objects(records);
    let found = objects.iter().find(|object| object["foundOpen"] == true).unwrap();
    assert_eq!((&found["objectName"], &found["count"]), (&json!("org.h2.jdbc.JdbcConnection"), &json!(1)));
    let leaked = objects.iter().find(|object| object["state"] == "leaked").unwrap();
    assert_eq!(leaked["stacktrace"][1], "shop.Leak.forget");
}

#[test]
fn any_script_is_read_and_only_a_connection_that_was_never_closed_has_leaked() {
    for jdk in jdks() {
        let java = Java::new("shop.Careless").on(jdk).option("-Xcheck:jni");
        let run = java.profile("probe=jdbc,shutdownTimeout=60s").run();
        assert_eq!((run.logs(), &*run.stdout), (vec![], ""));
        let statements = run.records().payloads("jdbc", "count");
        for name in ["né", "une_très_longue_colonne", "とても長い列の名前_with_some_ascii"] {
            assert_eq!(statements[&format!("prepared: SELECT ? AS {name}")], 1);
        }
        assert_eq!(run.records().payloads("jdbc", "errors").values().sum::<u64>(), 3);
        let objects = run.records().control_objects("jdbc");
        let unclosed = objects.iter().filter(|object| object["state"] != "closed");
        let unclosed: Vec<_> =
            unclosed.map(|object| json!([object["objectName"], object["state"]])).collect();
        assert_eq!(unclosed, [json!(["jdbc:h2:mem:leaked", "leaked"])], "on {jdk:?}");
    }
}
