//! `trace`

use sandweft_tests::{Jdk, Output, Process, Signal, Value, jdks};

use crate::watching::{discharge, during, patient};

/// A tree's methods, as in `check!, price*2[scale*2]`; `!` marks a call that threw.
fn shape(node: &Value) -> String {
    let children = node["children"].as_array().unwrap().iter().map(|child| {
        let times = Some(&child["times"]).filter(|times| *times != 1).map(|times| format!("*{times}"));
        let below = Some(shape(child)).filter(|below| !below.is_empty()).map(|below| format!("[{below}]"));
        let (name, threw) =
            (child["methodName"].as_str().unwrap(), if child["threw"] == 0 { "" } else { "!" });
        format!("{name}{}{threw}{}", times.unwrap_or_default(), below.unwrap_or_default())
    });
    children.collect::<Vec<_>>().join(", ")
}

fn shapes(run: &Output) -> Vec<String> {
    run.json_lines().iter().map(shape).collect()
}

#[test]
fn a_trace_goes_as_deep_as_it_is_asked_to() {
    for jdk in jdks() {
        let mut jvm = patient(jdk);
        let run = during(&mut jvm, &["trace", "clinic.Orders", "place", "-n2"], &["place 1", "place -1"]);
        assert_eq!(shapes(&run), ["check, price*2", "check!"]);
        assert_eq!(run.json_lines()[0]["children"][1]["lineNumber"], 12);

        let run = during(
            &mut jvm,
            &["trace", "clinic.Orders", "place", "--depth", "2", "-n1"],
            &["late Flat", "place 1"],
        );
        assert_eq!(shapes(&run), ["check, price*2[price*2[scale*2]]"]);
        assert_eq!(run.json_lines()[0]["children"][1]["children"][0]["className"], "clinic.Pricing$Flat");

        // Store is loaded by the traced call itself.
        let deep = [
            "trace",
            "clinic.Orders",
            "nap",
            "#cost >= 300",
            "--depth",
            "3",
            "--skipJDKMethod",
            "false",
            "-n1",
        ];
        let run = during(&mut jvm, &deep, &["nap 300"]);
        assert!(shapes(&run)[0].ends_with("fetch[seek[sleep]]"), "{:?}", shapes(&run));
        let (tree, cost) = (&run.json_lines()[0], |node: &Value| node["cost"].as_f64().unwrap());
        let fetch = &tree["children"][2];
        assert!(
            (300.0..=cost(fetch)).contains(&cost(&fetch["children"][0]["children"][0]))
                && cost(fetch) <= cost(tree)
        );
        discharge(jvm);
    }
}

#[test]
fn a_caught_exception_and_recursion_stay_in_one_tree() {
    let mut jvm = patient(Jdk::default());
    let run = during(&mut jvm, &["trace", "clinic.Orders", "nap", "-n1"], &["nap 1"]);
    assert_eq!(shapes(&run), ["<init>, check!, fetch"]);
    let run = during(
        &mut jvm,
        &["trace", "clinic.Orders", "fibonacci", "params[0] == 3", "-n1"],
        &["fibonacci 4", "fibonacci 3"],
    );
    assert_eq!(shapes(&run), ["fibonacci*2[fibonacci*2]"]);

    let mut text = jvm.command(&["trace", "clinic.Orders", "place", "--depth", "2", "-n1"]).start();
    text.wait_for_stderr(" woven in ");
    jvm.ask("place 1");
    let text = text.finish().success().stdout;
    assert!(
        text.contains("├─ clinic.Orders.check (line 10)\n")
            && text.contains("      └─ clinic.Pricing$Flat.scale"),
        "{text}"
    );
    discharge(jvm);
}

#[test]
fn a_constructor_whose_super_call_threw_does_not_swallow_later_calls() {
    let mut jvm = patient(Jdk::default());
    let run = during(&mut jvm, &["trace", "clinic.Pricing$Fussy", "<init>", "-n1"], &["late Fussy"; 2]);
    assert_eq!(shapes(&run), ["<init>"]);
    assert!(jvm.stdout().ends_with("done not yet\ndone 50\n"));
}

#[test]
fn a_path_adds_its_classes_to_the_tree_and_begins_none() {
    let mut jvm = patient(Jdk::default());
    let requests = ["late Flat", "place 1"];
    let trace = ["trace", "clinic.Orders", "place", "-n1", "-p", "clinic.Pricing$Flat"];
    assert_eq!(shapes(&during(&mut jvm, &trace, &requests)), ["check, price*2[price*2[scale*2]]"]);
    // Methods that are named twice over still count once.
    let trace = [&trace[..], &["-p", "clinic.Orders", "--depth", "2"]].concat();
    assert_eq!(shapes(&during(&mut jvm, &trace, &requests)), ["check, price*2[price*2[scale*2]]"]);
    jvm.command(&["trace", "clinic.Orders", "place", "-p", "clinic.Ordres"]).output().refused("did you mean");
    discharge(jvm);
}

#[test]
fn a_second_trace_extends_the_first_by_its_listener_id() {
    let mut jvm = patient(Jdk::default());
    let mut first = jvm.follow(&["trace", "clinic.Orders", "place", "-n3"]);
    let id = jvm.results(&["jobs"])[0]["jobs"][0]["jobId"].to_string();
    let extend = |jvm: &Process| jvm.follow(&["trace", "clinic.Pricing", "price", "--listenerId", &id]);
    let second = extend(&jvm);
    jvm.ask("place 1");
    first.wait_for_line("scale");
    assert_eq!(second.stop(Signal::INT).success().stdout, "");
    jvm.ask("place 1");
    let third = extend(&jvm);
    jvm.ask("place 1");
    let extended = "check, price*2[price*2[scale*2]]";
    assert_eq!(shapes(&first.finish().success()), [extended, "check, price*2", extended]);
    assert!(third.finish().success().stderr.contains("has ended"));
    jvm.wait_for_jobs(0);
    jvm.command(&["trace", "clinic.Pricing", "price", "--listenerId", &id])
        .output()
        .refused("not a running trace");
    discharge(jvm);
}
