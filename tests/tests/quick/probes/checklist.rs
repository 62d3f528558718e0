//! Each feature of the probe model, with the probe in `tests/plugins/checklist`.

use std::collections::BTreeMap;

use sandweft_tests::probes::{counts, joined};
use sandweft_tests::{Java, Output, Records, Value, json};

const PROBE: &str = "checklist";

fn example(name: &str, options: &str) -> Java {
    let options = format!("probe={PROBE},plugins.{PROBE}.path={PROBE}.wasm,shutdownTimeout=60s,{options}");
    Java::new("checklist.Examples").arg(name).plugin(PROBE).profile(options.trim_end_matches(','))
}

fn payloads(run: &Output) -> BTreeMap<String, u64> {
    assert_eq!(run.logs(), [""; 0]);
    run.records().payloads(PROBE, "count")
}

#[test]
fn payloads_are_counted_under_the_splits_around_them() {
    let run = example("kinds", "").run();
    let records = run.records();
    assert_eq!(
        payloads(&run),
        counts(&[("SELECT", 2), ("UPDATE", 1), ("INSERT", 1), ("/cart", 1), ("sale done", 1)])
    );
    assert_eq!(records.splits_of(PROBE, "UPDATE"), counts(&[("/cart > gold", 1)]));
    assert_eq!(records.splits_of(PROBE, "INSERT"), counts(&[("sale", 1)]));
    assert_eq!(records.splits_of(PROBE, "SELECT"), counts(&[]));
    let select = records.hot_spots(PROBE).into_iter().find(|spot| spot["payload"] == "SELECT").unwrap();
    let frames = joined(&select["backTraces"][0]["stacktrace"]);
    assert!(frames.starts_with("checklist.Examples.query > checklist.Examples.kinds > "), "{frames}");
    assert!(records.all("ProbeEvent").is_empty());
}

#[test]
fn methods_match_by_overload_result_subtype_signature_and_annotation() {
    let expected = [
        "overload 7",
        "returns long",
        "task checklist.Examples$Export",
        "task checklist.Examples$Backup",
        "ping 1",
        "ping 2",
        "annotated audited",
    ];
    assert_eq!(payloads(&example("matching", "").run()), counts(&expected.map(|name| (name, 1))));
}

#[test]
fn handlers_get_arguments_receiver_result_and_exception() {
    let run = example("values", "probeEvents=checklist").run();
    let (returned, thrown) = ("ann tea 3 0.5 true = 300", "java.lang.IllegalArgumentException: negative");
    assert_eq!(payloads(&run), counts(&[(returned, 1), (thrown, 1)]));
    assert_eq!(run.records().payloads(PROBE, "errors"), counts(&[(returned, 0), (thrown, 1)]));
    let events = run.records().all("ProbeEvent");
    let shown = |event: &Value| {
        json!([event["payload"], event["error"], event["threadName"], event["stacktrace"][1]])
    };
    assert_eq!(
        events.iter().map(shown).collect::<Vec<_>>(),
        [(returned, false), (thrown, true)].map(|(name, error)| json!([
            name,
            error,
            "main",
            "checklist.Examples.values"
        ]))
    );
}

#[test]
fn nested_calls_count_once_refine_or_restart() {
    let run = example("nesting", "probeEvents=*,probeEventThreshold=250ms").run();
    let expected = [
        "wrapper 3",
        "depth 0 of 3 calls",
        "refined to precise",
        "kept",
        "afresh",
        "inside guarded",
        "outside unguarded",
    ];
    assert_eq!(payloads(&run), counts(&expected.map(|name| (name, 1))));
    let millis = run.records().payloads(PROBE, "totalMillis");
    assert!(millis["refined to precise"] >= 299 && millis["kept"] >= 299, "{millis:?}");
    assert!((19..run.result("restarted_before") as u64).contains(&millis["afresh"]), "{millis:?}");
    let events = run.records().all("ProbeEvent");
    assert!(events.len() >= 2 && events.iter().all(|event| event["durationMillis"].as_f64() >= Some(250.0)));
}

#[test]
fn control_objects_are_opened_closed_named_on_sight_and_found_leaked() {
    let mut process = example("objects", "metricInterval=200").start();
    let is_leaked =
        |records: Records| records.all("ControlObject").iter().any(|object| object["state"] == "leaked");
    while !is_leaked(process.records()) {
        let reports = process.records().all("AgentStatus").len();
        assert!(reports < 300, "no leak was found");
        process.send_line("collect");
        process.wait_until("a report", |process| process.records().all("AgentStatus").len() > reports);
    }
    let run = process.finish().success();
    assert_eq!(payloads(&run), counts(&[("Read: line", 3), ("Write: line", 2), ("key is value", 1)]));
    let objects = run.records().control_objects(PROBE);
    let shown = |object: &Value| {
        json!([object["objectName"], object["state"], object["foundOpen"], object["count"], object["bytes"]])
    };
    assert_eq!(
        objects.iter().map(shown).collect::<Vec<_>>(),
        [
            json!(["opened", "closed", false, 3, 10]),
            json!(["line found", "open", true, 2, 5]),
            json!(["leaked", "leaked", false, 0, 0])
        ]
    );
    assert_eq!(
        (&objects[0]["types"][0]["type"], &objects[0]["types"][0]["count"]),
        (&json!("Read"), &json!(2))
    );
    assert!(objects[0]["closeEpoch"].as_u64() >= objects[0]["openEpoch"].as_u64());
    assert_eq!(objects[2]["stacktrace"][1], "checklist.Examples.leak");
}

/// For each caller of `spin`, the state and splits that most of its samples have. A sample's stack and its
/// time are not read at one instant, so at the edge of a call the two can disagree.
fn spinning(records: &Records) -> Vec<String> {
    let mut callers = BTreeMap::<String, Vec<String>>::new();
    for sample in records.all("Stacktrace") {
        if let Some((_, rest)) =
            joined(&sample["stacktrace"]).split_once("checklist.Examples.spin > checklist.Examples.")
        {
            let kind = format!("{} {}", sample["threadState"].as_str().unwrap(), joined(&sample["splits"]));
            let kinds = callers.entry(rest.split(['$', ' ']).next().unwrap().into()).or_default();
            kinds.extend(vec![kind; sample["count"].as_u64().unwrap() as usize]);
        }
    }
    let commonest = |kinds: &[String]| {
        kinds.iter().max_by_key(|kind| kinds.iter().filter(|other| other == kind).count()).cloned()
    };
    callers.iter().map(|(caller, kinds)| format!("{caller} {}", commonest(kinds).unwrap())).collect()
}

#[test]
fn samples_carry_their_split_and_overridden_state() {
    let run = example("states", "sampleInterval=20").run();
    assert_eq!(
        spinning(&run.records()),
        ["driverWait NET_IO /spin", "lambda RUNNABLE /spin", "states RUNNABLE "]
    );
}

#[test]
fn telemetry_is_polled_and_loses_nothing_at_exit() {
    let records = example("telemetry", "").run().records();
    assert_eq!((records.polled("Jobs", Some("urgent")), records.polled("Jobs", Some("plain"))), (10.0, 20.0));
    let line = records.all("ProbeTelemetry").into_iter().rfind(|line| line["telemetry"] == "Jobs").unwrap();
    assert_eq!((&line["unit"], &line["stacked"]), (&json!("per second"), &json!(true)));
}

#[test]
fn a_call_that_is_open_at_exit_is_incomplete() {
    let run = example("unfinished", "").run();
    assert_eq!(payloads(&run), counts(&[("/exit", 0)]));
    assert_eq!(run.records().payloads(PROBE, "incomplete"), counts(&[("/exit", 1)]));
}

#[test]
fn an_overflow_is_counted_and_leaves_no_guard_split_or_state() {
    let mut process = example("overflow", "metricInterval=200,sampleInterval=20").start();
    process.wait_for_line("flooded");
    process.wait_until("the probe to catch up", |process| {
        let records = process.records();
        let dropped = records.probe_health(PROBE)["dropped"].as_f64().unwrap_or(0.0);
        dropped > 0.0 && records.polled("Gaps", None) == dropped
    });
    process.send_line("go on");
    let run = process.finish().success();
    let records = run.records();
    let (seen, dropped) =
        (records.payloads(PROBE, "count"), records.probe_health(PROBE)["dropped"].as_u64().unwrap());
    // Each round makes four intercepted calls, of which the outermost and the innermost are payloads.
    assert!(
        (4 * (5000 - seen["/flood"])..=4 * (5000 - seen["stall"])).contains(&dropped),
        "{seen:?} {dropped}"
    );
    run.log_with(&format!("probe checklist lost {dropped} calls"));
    assert_eq!((seen["after unguarded"], records.splits_of(PROBE, "after unguarded")), (1, counts(&[])));
    assert_eq!(spinning(&records), ["overflow RUNNABLE "]);
}
