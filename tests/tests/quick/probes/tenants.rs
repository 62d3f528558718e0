//! Two tenants in one JVM: `bank` behaves, and `games` does not.

use sandweft_tests::probes::{counts, joined};
use sandweft_tests::tenants::{ROGUE_ON_THE_HOTTEST_METHOD, bank_and_games, redeclared};
use sandweft_tests::{Java, Output, Process, Records, json};

/// Serves until `has_happened`, and checks that the bank lost nothing and the games learned nothing.
#[track_caller]
fn serve(java: Java, has_happened: impl Fn(&Process) -> bool) -> Output {
    let mut process = java.start();
    for round in 0.. {
        process.send_line("100");
        assert_eq!(process.read_line(), "done true");
        let reports = process.records().all("AgentStatus").len();
        process.wait_until("a report", |process| process.records().all("AgentStatus").len() > reports);
        if has_happened(&process) {
            break;
        }
        assert!(round < 300, "it never happened");
    }
    let run = process.finish().success();
    let (bank, rounds) = (Records::in_folder(&run.folder, "bank"), run.result("rounds") as u64);
    assert_eq!(bank.payloads("ledger", "count"), counts(&[("secret-transfer", rounds)]));
    assert_eq!(bank.splits_of("ledger", "secret-transfer"), counts(&[("secret-number", rounds)]));
    assert!(run.records().all("ProbeHotSpot").is_empty());
    for file in run.folder.list("games") {
        assert!(file.starts_with("Probe"), "{file}");
        let text = run.folder.read(&format!("games/{file}"));
        assert!(!text.contains("secret") && !text.contains("bank"), "{text}");
    }
    run
}

fn is_disabled(process: &Process) -> bool {
    process.records().probe_health("rogue")["state"] == "disabled"
}

#[test]
fn subtypes_field_paths_and_stacks_show_nothing_of_a_neighbour() {
    let run = serve(bank_and_games("pry"), |_| true);
    let games = Records::in_folder(&run.folder, "games");
    let own = r#"Text("pinball") Text("tenants.games.Arcade")"#;
    assert_eq!(games.payloads("rogue", "count"), counts(&[(own, 100)]));
    let event = games.first("ProbeEvent");
    assert_eq!(
        (&event["detail"], &event["tenant"]),
        (&json!("[Null, Null, Null, Null, Null]"), &json!("games"))
    );
    assert_eq!(joined(&event["stacktrace"]), "tenants.games.Arcade.serve > _stack_._foreign_");
    run.log_with("outside the tenant's `classes`");
}

#[test]
fn a_handler_that_spins_is_disabled() {
    serve(bank_and_games("spin"), is_disabled)
        .log_with("stopped 5 times, last because: it passed its deadline");
}

#[test]
fn a_handler_that_traps_is_disabled_and_its_calls_are_counted() {
    let run = serve(bank_and_games("trap"), is_disabled);
    run.log_with("probe rogue of tenant games is disabled");
    assert!(run.records().probe_health("rogue")["dropped"].as_u64() >= Some(5));
}

#[test]
fn a_handler_that_floods_is_held_to_its_limits() {
    let run = serve(bank_and_games("flood"), |process| process.stderr().contains("logs more than 60 lines"));
    let payloads = Records::in_folder(&run.folder, "games").payloads("rogue", "count");
    assert!(payloads.keys().all(|name| name.len() <= 4096) && payloads.len() >= 100);
    assert_eq!(payloads.values().sum::<u64>(), run.result("rounds") as u64);
}

#[test]
fn hooks_on_the_hottest_method_are_taken_out() {
    let java = bank_and_games("pry").file("rogue.wasm", redeclared("rogue", ROGUE_ON_THE_HOTTEST_METHOD));
    serve(java, is_disabled).log_with("took more of the application's time than tenants.games.budget");
}

#[test]
fn a_probe_that_overreaches_is_refused_before_anything_is_woven() {
    let own = json!([{ "class": "tenants.games.Arcade", "name": "serve" }]);
    for (declaration, reason) in [
        (
            json!({ "interceptions": [{ "methods": own }, { "methods": [{ "class": "tenants.*", "name": "post" }] }] }),
            "outside the tenant's `classes`",
        ),
        (
            json!({ "interceptions": [{ "methods": own, "enter": ["@tenants.bank.Account@key"] }] }),
            "reaches a static",
        ),
        (
            json!({ "interceptions": [{ "methods": own }], "calls": ["java.lang.Object.toString"] }),
            "plugins.rogue.allow.call",
        ),
    ] {
        let run = serve(
            bank_and_games("pry").file("rogue.wasm", redeclared("rogue", &declaration.to_string())),
            |_| true,
        );
        assert!(run.log_with("probe rogue of tenant games is refused").contains(reason));
        assert_eq!(run.records().last("AgentStatus")["wovenMethods"], 2);
    }
}
