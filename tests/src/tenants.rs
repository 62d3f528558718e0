//! A JVM with two tenants, for their tests and their benchmark.

use crate::{Java, tools};

/// The rogue's first interception, moved to a method that runs many millions of times a second.
pub const ROGUE_ON_THE_HOTTEST_METHOD: &str = r#"{ "interceptions": [{
    "methods": [{ "class": "tenants.games.Arcade", "name": "tick" }], "stack": true,
    "exit": ["params[0]", "returnObj", "null", "null", "null", "null", "null"] }] }"#;

/// `tenants.Host`, where the probe of the tenant `games` does what `rogue_does` says.
pub fn bank_and_games(rogue_does: &str) -> Java {
    let config = format!(
        "plugins:
  ledger: {{path: ledger.wasm}}
  rogue: {{path: rogue.wasm, options: {{does: {rogue_does}}}, limits: {{call: {}}}}}
tenants:
  bank: {{classes: [tenants.bank.*], probe: ledger, reporter: file, outputDir: bank}}
  games: {{classes: [tenants.games.*], probe: rogue, probeEvents: rogue, reporter: file, outputDir: games}}
",
        if rogue_does == "spin" { "300ms" } else { "10s" }
    );
    let java = Java::new("tenants.Host").plugin("ledger").plugin("rogue").file("agent.yaml", config);
    java.profile("configFile=agent.yaml,metricInterval=200,shutdownTimeout=60s")
}

/// A plugin of `tests/plugins` with another declaration.
pub fn redeclared(plugin: &str, declaration: &str) -> Vec<u8> {
    tools::with_section(tools::plugin(plugin), "sandweft:probe", declaration.as_bytes())
}
