//! What probes cost the application, and how fast a handler is.

use sandweft_tests::tenants::{ROGUE_ON_THE_HOTTEST_METHOD, bank_and_games, redeclared};
use sandweft_tests::{Java, Output, Records};

use crate::compare::{Contender, Figure, compare};
use crate::contenders::{JDK, exactly, open_telemetry, workload};

/// Calls in one round of `ProbeCost`. The handler keeps up with bursts this long, so none is dropped, which
/// would be cheaper than capturing it.
const BURST: &str = "50000";

pub fn call() {
    let program = workload("ProbeCost").arg(BURST);
    let options = "probe=call-cost,plugins.call-cost.path=call-cost.wasm,plugins.call-cost.limits.cpu=100%,shutdownTimeout=60s";
    let probed = Contender::new("Sandweft", program.clone().plugin("call-cost").profile(options), |output| {
        let (records, calls) = (output.records(), output.result("calls") as u64);
        let health = records.probe_health("call-cost");
        let rate = health["delivered"].as_f64().expect("a count")
            / health["cpuNanos"].as_f64().expect("a time")
            * 1e3;
        let counted = exactly(records.payloads("call-cost", "count").values().sum(), calls);
        format!("{counted}; the probe's thread took {rate:.1} million events a CPU second")
    });
    let figure = Figure {
        title: "Intercepted call with one string",
        unit: "ns",
        read: |run| run.output.result("ns_per_call"),
    };
    compare(program, [probed], 3, &[figure]);
}

pub fn jdbc() {
    for (mode, title) in
        [("prepare", "Statement prepared and run"), ("reuse", "Prepared statement run again")]
    {
        let program = Java::new("shop.Statements").on(JDK).arg(mode);
        let statements = |output: &Output| output.result("statements") as u64;
        let sandweft = Contender::new(
            "Sandweft",
            program.clone().profile("probe=jdbc,shutdownTimeout=60s"),
            move |output| {
                let payloads = output.records().payloads("jdbc", "count");
                exactly(
                    payloads
                        .iter()
                        .filter(|(name, _)| name.starts_with("prepared: SELECT"))
                        .map(|(_, count)| count)
                        .sum(),
                    statements(output),
                )
            },
        );
        let figure = Figure { title, unit: "ns", read: |run| run.output.result("ns_per_statement") };
        compare(program.clone(), [sandweft, open_telemetry(&program)], 3, &[figure]);
    }
}

pub fn tenants() {
    const ROUNDS: &str = "10000";
    let proof = |output: &Output| {
        assert!(!output.stderr.contains("of tenant bank"), "{}", output.stderr);
        let counted = Records::in_folder(&output.folder, "bank").payloads("ledger", "count").values().sum();
        format!("the other tenant saw {}", exactly(counted, output.result("rounds") as u64))
    };
    let hottest = bank_and_games("pry").file("rogue.wasm", redeclared("rogue", ROGUE_ON_THE_HOTTEST_METHOD));
    let rogues = ["pry", "spin", "trap", "flood"]
        .map(|does| (does, bank_and_games(does)))
        .into_iter()
        .chain([("hottest method", hottest)]);
    let contenders = rogues.map(|(name, java)| Contender::new(name, java.on(JDK).args([ROUNDS; 2]), proof));
    let figure = Figure {
        title: "A request beside a tenant that misbehaves",
        unit: "µs",
        read: |run| run.output.result("ns_per_round") / 1e3,
    };
    compare(Java::new("tenants.Host").on(JDK).args([ROUNDS; 2]), contenders, 3, &[figure]);
}
