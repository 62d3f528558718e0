//! MethodArgument: the text of values, and the bounds on them.

use sandweft_tests::{Java, jdks};

use crate::counts;

#[test]
fn values_are_spelt_as_java_spells_them() {
    let rules =
        (0..=8).map(|index| format!("argumentProfiling=app.Values.primitives.{index},")).collect::<String>();
    for jdk in jdks() {
        let run = Java::new("app.Values")
            .on(jdk)
            .profile(&format!("{rules}argumentProfiling=app.Values.*.1"))
            .run();
        let of = |method: &str| run.records().arguments(&format!("app.Values.{method}"));

        let primitives = [
            "arg.0.",
            "arg.1.-9223372036854775808",
            "arg.2.2.5E7",
            "arg.3.true",
            "arg.4.é",
            "arg.5.-1",
            "arg.6.300",
            "arg.7.7",
            "arg.8.0.1",
        ];
        assert_eq!(of("primitives"), counts(primitives.map(|name| (name, 1))));
        assert_eq!(
            of("object"),
            counts([
                ("arg.1.null", 1),
                ("arg.1.tea", 2),
                ("arg.1.42", 1),
                ("arg.1.RED", 1),
                ("arg.1.\"a\"\n\\\0日😀", 1)
            ])
        );
        assert_eq!(of("characters"), counts([("arg.1.hi", 1)]));
        assert_eq!(of("bytes"), counts([(&format!("arg.1.{}", run.stdout.trim()), 1)]));
        assert_eq!(of("overwrite"), counts([("arg.1.original", 1)]));
        assert_eq!(of("fail"), counts([("arg.1.thrown", 1)]));
    }
}

#[test]
fn overlapping_rules_and_bridges_count_a_call_once() {
    let rules = "argumentProfiling=app.Matching$Upper.apply.1,argumentProfiling=app.Matching.*.1,\
        durationProfiling=app.Matching$Upper.apply,durationProfiling=app.*";
    let records = Java::new("app.Matching").profile(rules).run().records();
    assert_eq!(records.arguments("app.Matching$Upper.apply"), counts([("arg.1.sum=", 1)]));
    assert_eq!(records.calls("app.Matching$Upper.apply"), 1);
}

#[test]
fn an_index_too_high_for_one_overload_costs_it_nothing_else() {
    let rules = "argumentProfiling=app.Matching$Cart.add.2,durationProfiling=app.Matching$Cart.add";
    let records = Java::new("app.Matching").profile(rules).run().records();
    assert_eq!(records.arguments("app.Matching$Cart.add"), counts([("arg.2.2", 1)]));
    assert_eq!(records.calls("app.Matching$Cart.add"), 2);
}

#[test]
fn a_to_string_that_throws_recurses_or_dawdles_harms_nothing() {
    for jdk in jdks() {
        let rules = "argumentProfiling=app.Awkward.take.1,durationProfiling=app.Awkward.take";
        let run = Java::new("app.Awkward").on(jdk).profile(rules).run();
        let records = run.records();

        assert_eq!(run.stdout, "sum=104\n");
        assert!(run.stderr.lines().count() <= 3, "failures are not logged one by one");
        assert_eq!(records.last("AgentStatus")["droppedArguments"], 101);
        // The call that toString makes for us is not the application's.
        let seen = counts([("arg.1.nested 1", 1), ("arg.1.null", 1), ("arg.1.slow", 1)]);
        assert_eq!(records.arguments("app.Awkward.take"), seen);
        assert_eq!(records.calls("app.Awkward.take"), 104);
        assert!(records.durations("app.Awkward.take", "duration.max").iter().all(|&millis| millis < 1000.0));
    }
}

/// Checks that each call is either reported or counted as dropped, in a heap too small to hold the values.
fn flood(calls: u64, length: u32) -> sandweft_tests::Output {
    let flood = Java::new("app.Flood").option("-Xmx16m").args([calls.to_string(), length.to_string()]);
    let run = flood.profile("argumentProfiling=app.Flood.take.1,shutdownTimeout=100s").run();
    let records = run.records();
    let reported: u64 = records.arguments("app.Flood.take").values().sum();
    let dropped = records.last("AgentStatus")["droppedArguments"].as_u64().unwrap();
    assert!(reported > 0 && dropped > 0, "{reported} reported, {dropped} dropped");
    assert_eq!(reported + dropped, calls);
    let peak = records.last("CpuAndMemory")["vmHWM"].as_u64().unwrap();
    assert!(peak < 300 << 20, "the process grew to {peak} bytes");
    run
}

#[test]
fn distinct_values_are_bounded_in_number() {
    flood(600_000, 0);
}

#[test]
fn huge_values_are_cut_and_bounded_in_bytes() {
    let lines = flood(400, 500_000).folder.read("records/MethodArgument.json");
    assert!(lines.lines().all(|line| line.len() <= 1_000_000 && line.contains("日日日")));
}
