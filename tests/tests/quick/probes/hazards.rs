//! Exits that never come, and captures that could harm the application.

use sandweft_tests::probes::counts;
use sandweft_tests::tenants::redeclared;
use sandweft_tests::{Java, Records, Value, jdks, json};

/// A tenant's probe, whose payloads are named by the first value of `interception`.
fn hazard(name: &str, method: &str, mut interception: Value) -> Java {
    interception["methods"] = json!([{ "class": "hazards.Hazards$Till", "name": method }]);
    interception["group"] = json!(0);
    let declaration = json!({ "interceptions": [{ "methods": [{ "class": "hazards.None", "name": "none" }] }, interception] });
    let budget = if name == "slow" { "2%" } else { "100%" };
    let config = format!(
        "plugins: {{ledger: {{path: ledger.wasm}}}}
tenants: {{shop: {{classes: [hazards.*], probe: ledger, reporter: file, outputDir: shop, budget: {budget}}}}}
"
    );
    let java = Java::new("hazards.Hazards").arg(name).plugin("ledger").file("agent.yaml", config);
    let java = java.file("ledger.wasm", redeclared("ledger", &declaration.to_string()));
    java.profile("configFile=agent.yaml,metricInterval=200,shutdownTimeout=60s")
}

#[test]
fn calls_count_again_after_an_overflow_inside_a_hook() {
    for jdk in jdks() {
        let run = hazard("overflow", "post", json!({ "enter": ["params[0]"] })).on(jdk).run();
        assert_eq!(Records::in_folder(&run.folder, "shop").payloads("ledger", "count")["after"], 12);
    }
}

#[test]
fn a_call_whose_super_constructor_throws_is_incomplete_and_later_ones_count() {
    for jdk in jdks() {
        let run = hazard("constructor", "<init>", json!({ "enter": ["params[0]"] })).on(jdk).run();
        let payloads = |field| Records::in_folder(&run.folder, "shop").payloads("ledger", field);
        assert_eq!(payloads("count"), counts(&[("after", 3), ("refused", 0)]));
        assert_eq!(payloads("incomplete"), counts(&[("after", 0), ("refused", 4)]));
    }
}

#[test]
fn an_identity_does_not_keep_its_object_through_a_concurrent_marking() {
    for jdk in jdks() {
        let java = hazard("garbage", "post", json!({ "enter": ["params[0]", "id(params[1])"] })).on(jdk);
        let concurrent =
            ["-XX:+UseG1GC", "-Xmx500m", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"];
        assert_eq!(java.options(concurrent).run().stdout, "collected\n");
    }
}

#[test]
fn an_exceptions_message_is_read_unless_that_runs_other_code() {
    let run = hazard("exceptions", "post", json!({ "enter": ["params[1].getMessage()"] })).run();
    assert_eq!(Records::in_folder(&run.folder, "shop").payloads("ledger", "count"), counts(&[("plain", 1)]));
    assert_eq!(run.stdout, "");
    run.log_with("java.rmi.RemoteException.getMessage");
}

#[test]
fn very_slow_hooks_on_short_lived_threads_are_switched_off() {
    let scan = json!({ "when": "params[1].{? #this == 'other'}.size() > 0", "enter": ["params[0]"] });
    let mut process = hazard("slow", "post", scan).start();
    process.wait_for_stderr("took more of the application's time than tenants.shop.budget");
    process.send_line("enough");
    process.finish().success();
}
