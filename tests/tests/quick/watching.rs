//! `watch`, `stack`, `monitor` and `tt`, and what they match.

use sandweft_tests::{Java, Jdk, Output, Process, Signal, Value, jdks, json};

pub fn patient(jdk: Jdk) -> Process {
    Java::new("clinic.Patient").on(jdk).options(["-Xverify:all", "-Xcheck:jni"]).ready()
}

/// Runs a command while the JVM is asked these things, and waits for it to end by itself.
#[track_caller]
pub fn during(jvm: &mut Process, command: &[&str], requests: &[&str]) -> Output {
    let command = jvm.follow(command);
    requests.iter().for_each(|request| drop(jvm.ask(request)));
    command.finish().success()
}

fn column(run: &Output, name: &str) -> Value {
    run.json_lines().iter().map(|result| result[name].clone()).collect()
}

/// The application has printed nothing but its answers: -Xcheck:jni complains on stdout.
#[track_caller]
pub fn discharge(jvm: Process) {
    let run = jvm.finish().success();
    assert_eq!(run.stdout.lines().find(|line| *line != "ready" && !line.starts_with("done ")), None);
    assert_eq!(run.logs(), [""; 0]);
}

#[test]
fn watch_shows_the_calls_that_its_condition_picks() {
    for jdk in jdks() {
        let mut jvm = patient(jdk);
        let shown = "{params[0].id, params[0].customer.length(), returnObj, throwExp.message}";
        let watch = ["watch", "clinic.Orders", "place", shown, "params[0].id != 2", "-n", "3"];
        let run = during(&mut jvm, &watch, &["place 1", "place 2", "anonymous 3", "place -4", "place 5"]);
        assert_eq!(
            column(&run, "value"),
            json!([[1, 3, 20, null], [3, null, 60, null], [-4, 3, null, "no order -4"]])
        );
        assert_eq!(column(&run, "accessPoint"), json!(["AtExit", "AtExit", "AtExceptionExit"]));
        let first = &run.json_lines()[0];
        assert_eq!(
            [&first["type"], &first["className"], &first["threadName"]],
            ["watch", "clinic.Orders", "main"]
        );

        let slow = ["watch", "clinic.Orders", "nap", "params[0]", "#cost >= 400", "-n1"];
        let run = during(&mut jvm, &slow, &["nap 400"]);
        assert!((400.0..60_000.0).contains(&column(&run, "cost")[0].as_f64().unwrap()));
        discharge(jvm);
    }
}

#[test]
fn watch_reports_at_the_points_asked_for_and_as_text() {
    let mut jvm = patient(Jdk::default());
    let run =
        during(&mut jvm, &["watch", "clinic.Orders", "place", "-b", "-e", "-n3"], &["place 1", "place -1"]);
    assert_eq!(column(&run, "accessPoint"), json!(["AtEnter", "AtEnter", "AtExceptionExit"]));
    let values = column(&run, "value");
    assert_eq!(values[0][0], json!([{"@type": "clinic.Order", "id": 1, "customer": "bob"}, 2]));
    assert_eq!(values[2][3]["message"], "no order -1");

    let run = during(&mut jvm, &["watch", "clinic.Order", "<init>", "target.id", "-n1"], &["place 6"]);
    assert_eq!(column(&run, "value"), json!([6]));

    let mut text = jvm.command(&["watch", "clinic.Orders", "echo", "returnObj", "-n1"]).start();
    text.wait_for_stderr("1 method of 1 class woven in");
    jvm.ask("echo hello");
    let text = text.finish().success().stdout;
    assert!(
        text.contains("clinic.Orders.echo returned in ") && text.ends_with("\n  \"\\u001b[2J\\nhello\"\n"),
        "{text}"
    );
}

#[test]
fn all_fifty_arguments_of_a_call_are_seen_and_none_is_kept_alive() {
    for jdk in jdks() {
        let mut jvm = patient(jdk);
        jvm.ask("wide");
        let shown = "{params.{#this instanceof clinic.Order ? id : #this}, returnObj, throwExp != null}";
        let watch = jvm.follow(&["watch", "clinic.Wide", "take", shown, "-b", "-f", "-n4"]);
        // It calls the watched method itself, and is woven beside the first.
        let nested = "{params, @clinic.Wide@call(false)}[0][48]";
        let other =
            jvm.follow(&["watch", "clinic.Wide", "take", nested, "params[49].customer == null", "-n1"]);
        assert_eq!([jvm.ask("wide"), jvm.ask("wide fails")], ["true"; 2]);
        assert_eq!(column(&other.finish().success(), "value"), json!([48]));

        let argument = |position: u8| match position {
            41 => json!(41.5),
            47 => Value::Null,
            _ if position == 49 || matches!(position % 5, 1 | 3) => json!(position),
            _ => json!(position.to_string()),
        };
        let all: Value = (0..50).map(argument).collect();
        assert_eq!(
            column(&watch.finish().success(), "value"),
            json!([[all, null, false], [all, 3, false], [all, null, false], [all, null, true]])
        );
        discharge(jvm);
    }
}

#[test]
fn an_expression_that_fails_or_calls_the_watched_method_harms_nothing() {
    let mut jvm = patient(Jdk::default());
    jvm.command(&["watch", "clinic.Orders", "place", "params[0"]).output().refused("column 9");
    let watch = jvm.follow(&["watch", "clinic.Orders", "place", "target.place(params[0], 5)", "-n2"]);
    assert_eq!([jvm.ask("place -1"), jvm.ask("place 1")], ["no order -1", "20"]);
    let run = watch.finish().success();
    assert_eq!(column(&run, "value"), json!([null, 50]));
    assert!(column(&run, "error")[0].as_str().unwrap().contains("no order -1"));

    let mut watch = jvm.follow(&["watch", "clinic.Orders", "place", "params", "params[0].idd == 1", "-v"]);
    jvm.ask("place 1");
    watch.wait_for_stderr("turned down: 1");
    let run = watch.stop(Signal::INT).success();
    assert!(run.stdout.is_empty() && run.log_with("counts as false").contains("idd"));
    discharge(jvm);
}

#[test]
fn subtypes_match_and_so_do_classes_that_are_loaded_later() {
    for jdk in jdks() {
        let mut jvm = patient(jdk);
        let requests = ["late Unrelated", "late Indirect", "late Direct", "late Inheriting"];
        let run = during(&mut jvm, &["watch", "clinic.Pricing", "price", "returnObj", "-n3"], &requests);
        assert_eq!(column(&run, "value"), json!([2, 1, 50]));

        let run = during(&mut jvm, &["watch", "clinic.Orders$Store", "seek", "params[0]", "-n1"], &["nap 1"]);
        assert!(run.stderr.contains("has not been loaded") && column(&run, "value") == json!([1]));

        let without_flat = [
            "watch",
            "-E",
            r"clinic\.Pric.*",
            "price|x",
            "returnObj",
            "--exclude-class-pattern",
            ".*Flat",
            "-n1",
        ];
        assert_eq!(
            column(&during(&mut jvm, &without_flat, &["place 1", "late Direct"]), "value"),
            json!([1])
        );

        let loader = jvm.ask("plugin");
        let run = during(
            &mut jvm,
            &["watch", "clinic.Plugin", "get", "returnObj", "-c", &loader, "-n2"],
            &["plugin"; 2],
        );
        assert_eq!(column(&run, "value"), json!([loader, loader]));
        discharge(jvm);
    }
}

#[test]
fn lambdas_that_implement_an_interface_are_named_and_their_bodies_can_be_watched() {
    for jdk in jdks() {
        let mut jvm = patient(jdk);
        jvm.ask("lambdas");
        let run = during(
            &mut jvm,
            &["watch", "clinic.Pricing", "price", "returnObj", "-n1"],
            &["lambdas", "place 1"],
        );
        assert_eq!(column(&run, "className"), json!(["clinic.Pricing$Flat"]));
        assert!(run.log_with("cannot be woven: 2").contains("clinic.Pricing$Brief$$Lambda"));
        let run = during(
            &mut jvm,
            &["watch", "clinic.Pricing$Brief", "lambda$sum$0", "returnObj", "-n1"],
            &["lambdas"],
        );
        assert_eq!(column(&run, "value"), json!([4]));
        discharge(jvm);
    }
}

#[test]
fn nothing_matched_says_why() {
    let mut jvm = patient(Jdk::default());
    jvm.ask("late Inheriting");
    for (names, reason) in [
        (["clinic.Ordres", "place"], "did you mean `clinic.Orders`"),
        (["Orders", "place"], "did you mean `clinic.Orders`"),
        (["clinic.Orders", "plcae"], "did you mean `place`"),
        (["clinic.Orders.place", "params"], "`clinic.Orders place`"),
        (["clinic.Orders#place", "params"], "put a space"),
        (["clinic.Orders", "place|nap"], "add -E"),
        (["clinic.Pricing$Inheriting", "scale"], "name `clinic.Pricing$Flat`"),
        (["java.lang.Runtime", "freeMemory"], "is native"),
        (["java.lang.Math", "sqrt"], "intrinsic"),
        (["java.lang.Object", "toString"], "raise -m"),
    ] {
        assert_eq!(jvm.command(&["watch"]).args(names).output().refused(reason).stdout, "");
    }
    let waited = jvm.command(&["watch", "clinic.Ordres", "place", "-L", "--timeout", "10ms"]).run();
    assert!(waited.stderr.contains("waiting for classes") && waited.stderr.contains("the time is up"));
    discharge(jvm);
}

#[test]
fn stack_shows_the_callers_with_their_lines() {
    for jdk in jdks() {
        let mut jvm = patient(jdk);
        let run = during(
            &mut jvm,
            &["stack", "clinic.Pricing$Flat", "scale", "params[0] == 2", "-n1"],
            &["place 1", "place 2"],
        );
        let frames = &column(&run, "stackTrace")[0];
        let names: Vec<_> = frames.as_array().unwrap().iter().map(|frame| &frame["methodName"]).collect();
        assert_eq!(names, ["scale", "price", "place", "obey", "main"]);
        assert_eq!(frames[2], json!({"className": "clinic.Orders", "methodName": "place", "lineNumber": 12}));
        discharge(jvm);
    }
}

#[test]
fn monitor_counts_every_call_once_and_has_percentiles() {
    let mut jvm = patient(Jdk::default());
    let mut monitor =
        jvm.follow(&["monitor", "-E", "clinic.Orders", "place|nap", "params[0] != 3", "-c", "0.2", "-n9999"]);
    for request in ["place 1", "place -1", "nap 3", "place 2", "nap 50"] {
        jvm.ask(request);
    }
    monitor.wait_for_line("\"nap\"");
    let periods = column(&monitor.stop(Signal::INT).success(), "methods");
    let rows = |method: &'static str| {
        let rows = periods.as_array().unwrap().iter().flat_map(|period| period.as_array().unwrap());
        rows.filter(move |row| row["methodName"] == method)
    };
    let sum = |method, name: &str| rows(method).map(|row| row[name].as_f64().unwrap()).sum::<f64>();
    assert_eq!(["total", "success", "failed"].map(|name| sum("place", name)), [3.0, 2.0, 1.0]);
    assert_eq!(sum("nap", "total"), 1.0);
    assert!(
        ["mean", "p50", "p90", "p99", "max"].iter().all(|name| (50.0..60_000.0).contains(&sum("nap", name)))
    );
}

#[test]
fn monitor_reports_the_part_of_a_period_in_which_it_ends() {
    let mut jvm = patient(Jdk::default());
    let monitor = jvm.follow(&["monitor", "clinic.Orders", "place", "-c", "1h"]);
    jvm.ask("place 1");
    let periods = monitor.stop(Signal::INT).success().json_lines();
    assert!(periods.len() == 1 && periods[0]["methods"][0]["total"] == 1, "{periods:?}");

    jvm.ask("load 0");
    let periods = jvm.results(&["monitor", "clinic.Orders", "place", "--timeout", "0.5", "--budget", "100"]);
    assert!(periods[0]["methods"][0]["total"].as_u64() > Some(0), "{periods:?}");
    assert!(periods[0]["cutShortAfter"].as_u64() > Some(0));
}

#[test]
fn tt_searches_and_reads_its_copies() {
    let mut jvm = patient(Jdk::default());
    during(&mut jvm, &["tt", "-t", "clinic.Orders", "place", "-n3"], &["rename", "anonymous 2", "place -1"]);
    let tt = |words: &[&str], name| column(&jvm.command(&["tt", "--json"]).args(words).run(), name);
    assert_eq!(
        tt(&["-s", "params[0].getId() > 0 && method.name == 'place' && #cost > 0"], "index"),
        json!([1000, 1001])
    );
    assert_eq!(tt(&["-s", "params[0].customer.startsWith('bef')"], "index"), json!([1000]));
    assert_eq!(
        tt(&["-s", "isThrow", "-w", "{throwExp.message, throwExp.cause}"], "value"),
        json!([["no order -1", null]])
    );
    assert_eq!(tt(&["-l", "-w", "returnObj / params[1]"], "value"), json!([10, 20, null]));
    assert_eq!(
        tt(&["-i", "1000", "-w", "target.pricing.class.name"], "value"),
        json!(["clinic.Pricing$Flat"])
    );
    assert!(
        jvm.command(&["tt", "-i", "1001", "-w", "params[0].customer"]).run().stdout.ends_with("\n  null\n")
    );
    assert!(jvm.command(&["tt", "-s", "returnObj == 5"]).run().stderr.contains("no record matches"));
    jvm.command(&["tt", "-s", "params[0].idd == 1"]).output().refused("has no field idd");
    during(&mut jvm, &["tt", "-t", "clinic.Orders", "place", "-n1", "-x1"], &["place 5"]);
    assert!(jvm.command(&["tt", "-i", "1003", "-w", "{target.pricing}"]).run().stdout.contains("Flat@"));
    jvm.command(&["tt", "-i", "1003", "-w", "target.pricing.length()"]).output().refused("not copied whole");
    assert_eq!(jvm.results(&["tt", "-s", "target.pricing != null"]).len(), 4);
    assert!(!jvm.command(&["tt", "-i", "1003", "--json"]).run().stdout.contains('\u{fdd0}'));
    jvm.command(&["tt", "-s", "target instanceof clinic.Orders"]).output().refused("class.name");
    during(&mut jvm, &["tt", "-t", "clinic.Orders", "echo", "-n1"], &["echo Admin@123"]);
    assert_eq!(
        jvm.results(&["tt", "-s", "method.name == 'echo' && params[0].endsWith('Admin@123')"]).len(),
        1
    );
    discharge(jvm);
}

#[test]
fn tt_keeps_copies_until_they_are_deleted() {
    let mut jvm = patient(Jdk::default());
    let run = during(&mut jvm, &["tt", "-t", "clinic.Orders", "place", "-n2"], &["rename", "place -1"]);
    assert_eq!(column(&run, "index"), json!([1000, 1001]));
    assert_eq!(jvm.results(&["tt", "-l"]), run.json_lines());

    let first = &jvm.results(&["tt", "-i", "1000"])[0]["value"];
    assert_eq!([&first["params"][0]["customer"], &first["returnObj"]], [&json!("before"), &json!(10)]);
    assert!(jvm.command(&["tt", "-i", "1001"]).run().stdout.contains("no order -1"));
    jvm.command(&["tt", "-i", "1000", "-p"]).output().refused("records are copies");
    jvm.command(&["tt", "-d", "-i", "1000"]).run();
    jvm.command(&["tt", "-i", "1000"]).output().refused("there is no record 1000");
    jvm.command(&["tt", "--delete-all"]).run();
    assert!(jvm.results(&["tt", "-l"]).is_empty());
    discharge(jvm);
}
