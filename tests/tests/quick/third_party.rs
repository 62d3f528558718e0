//! Plugins that the operator loads by path, through `plugins:`.

use sandweft_tests::{Java, Loading, Output, Records, tools};

/// Runs until the plugin, which is compiled in the background, has delivered a call's record to `spool`.
fn audit(loading: Loading, allow: &str) -> (Output, Records) {
    let config = format!(
        "\
reporter: [file, audit]
metricInterval: 100
durationProfiling: app.Serve.handle
argumentProfiling: app.Serve.handle.1
plugins:
  audit:
    path: plugins/audit.wasm
    options: {{outputDir: \"${{SPOOL}}\"}}
    allow: {allow}
"
    );
    let serve = Java::new("app.Serve").loading(loading).env("SPOOL", "spool");
    let serve = serve.file("etc/shop.yaml", config).file("etc/plugins/audit.wasm", tools::component("file"));
    let mut process = serve.profile("configFile=etc/shop.yaml").start();
    let spool = Records::in_folder(process.folder(), "etc/spool");
    process.send_line("tea");
    process.wait_until("the plugin's records", |_| spool.calls("app.Serve.handle") == 1);
    (process.finish().success(), spool)
}

#[test]
fn a_reporter_with_grants_gets_what_a_bundled_one_does() {
    for loading in Loading::BOTH {
        let (run, spool) = audit(loading, "{write: [spool], records: [ProcessInfo, MethodArgument]}");
        assert_eq!(run.stdout, "ready\ntea\n");
        for kind in ["ProcessInfo", "CpuAndMemory", "MethodDuration", "MethodArgument", "AgentStatus"] {
            assert!(!spool.all(kind).is_empty(), "{kind}");
            assert_eq!(spool.all(kind), run.records().all(kind), "{kind}");
        }
    }
}

#[test]
fn the_applications_values_need_a_grant() {
    let (run, spool) = audit(Loading::Native, "{write: [spool]}");
    for kind in ["ProcessInfo", "MethodArgument"] {
        assert_eq!((run.records().all(kind).len(), spool.all(kind).len()), (1, 0), "{kind}");
    }
}

#[test]
fn a_config_provider_is_asked_before_main() {
    let config =
        "configProvider: switch\nplugins:\n  switch:\n    path: switch.wasm\n    allow: {keys: [noop]}\n";
    let hello =
        Java::new("workload.Hello").file("shop.yaml", config).file("switch.wasm", tools::component("noop"));
    let run = hello.profile("configFile=shop.yaml").run();
    assert_eq!(run.stdout, "hello\n");
    assert_eq!(run.folder.list("."), ["shop.yaml", "switch.wasm"]);
}
