//! `sandweft plugin`, as an author uses it: outside the checkout, from the templates and the guides.

use std::fs;
use std::sync::mpsc::{self, Receiver};

use sandweft_tests::tiny_http::Response;
use sandweft_tests::{Cmd, HttpServer, Java, PluginProject, Records, cli, free_port, tools};

/// The first block of this language in a page of the manual.
fn code_in(page: &str, language: &str) -> String {
    let text = fs::read_to_string(tools::repository("docs").join(page)).unwrap();
    text.split(&format!("```{language}\n")).nth(1).and_then(|rest| rest.split("```").next()).unwrap().into()
}

fn project_from(page: &str, name: &str) -> PluginProject {
    let project = PluginProject::new(&["reporter", name]);
    project.write("src/lib.rs", code_in(page, "rust"));
    project.write("manifest.json", code_in(page, "json"));
    project
}

/// A server, and the method, path and body of each request that it gets.
fn http_server() -> (HttpServer, Receiver<String>) {
    let (sender, requests) = mpsc::channel();
    let server = HttpServer::start(move |mut request| {
        let mut text = format!("{} {} ", request.method(), request.url());
        request.as_reader().read_to_string(&mut text).unwrap();
        sender.send(text).unwrap();
        request.respond(Response::empty(200)).unwrap();
    });
    (server, requests)
}

#[test]
fn a_new_reporter_builds_passes_its_tests_and_runs() {
    let project = PluginProject::new(&["reporter", "my-audit"]);
    project.check_as_the_reporter_template();
    project.cargo(["test", "--release"]).run().stdout.find("1 passed").expect("the template's own test runs");

    let recorded = Java::new("app.Timed").profile("durationProfiling=app.Timed.*").run();
    let records = recorded.folder.join(Records::OUTPUT_DIR);
    let replayed = project.plugin(["test", "--limit", "queue=64kb", "--records"]).arg(records).run();
    let durations = replayed.stdout.lines().filter_map(|line| line.strip_prefix("MethodDuration "));
    assert!(durations.eq(recorded.folder.read("records/MethodDuration.json").lines()));
}

#[test]
fn a_new_probe_builds_and_so_does_the_one_in_the_guide() {
    let project = PluginProject::new(&["probe", "orders"]);
    let tested = project.plugin(["test"]).run();
    assert!(tested.stdout.contains(r#""payload":"order tea","count":2,"errors":1"#), "{}", tested.stdout);
    tested.log_with("orders passed: 3 calls gave 2 hot spots");
    let shown = project.plugin(["inspect"]).run().stdout;
    assert!(
        shown.contains("com.acme.Orders.place(java.lang.String, ..)")
            && shown.contains("at entry: params[0]"),
        "{shown}"
    );

    project.write("src/lib.rs", code_in("writing-probes.md", "rust"));
    project.write("calls.json", code_in("writing-probes.md", "json"));
    assert!(project.plugin(["test"]).run().stdout.contains(r#""bySplit":[{"splits":["gold"],"count":1"#));
    project.write("calls.json", r#"[{ "method": "com.acme.Orders.plaice" }]"#);
    project.plugin(["test"]).output().log_with("no interception names `com.acme.Orders.plaice`");
}

#[test]
fn a_new_provider_builds_and_configures_a_jvm() {
    let project = PluginProject::new(&["config-provider", "canary"]);
    assert_eq!(project.plugin(["test"]).run().stdout, "sampleInterval=10ms\n");
    assert_eq!(project.plugin(["test", "--set", "percent=0"]).run().stdout, "sampleInterval=0\n");
    let refused = project.plugin(["test", "--set", "percent=101"]).output();
    assert!(!refused.status.success() && refused.stderr.contains("the most is 100"));
    project.cargo(["test", "--release"]).run().stdout.find("1 passed").expect("the template's own test runs");

    let run = Java::new("app.Timed").profile(&project.config_option()).run();
    assert!(run.records().samples(|_| true) > 0);
}

#[test]
fn a_panic_fails_the_test_with_its_message_and_place() {
    let project = PluginProject::new(&["reporter", "fragile"]);
    let start = "fn report(&mut self, batch: &Batch) -> Result<()> {";
    let faulty = format!(r#"{start} assert!(batch.record_type() != "IO", "no IO, please");"#);
    project
        .write("manifest.json", format!("\u{feff}{}", project.read("manifest.json").replace('\n', "\r\n")));
    project.write("src/lib.rs", project.read("src/lib.rs").replace(start, &faulty));
    let output = project.plugin(["test"]).output();
    let verdict = output.log_with("fragile failed");
    assert!(verdict.contains("no IO, please") && verdict.contains("src/lib.rs:"));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn the_guides_reporter_reaches_only_a_granted_server() {
    let project = project_from("writing-plugins.md", "audit");
    let (server, requests) = http_server();
    let endpoint = format!("--set=endpoint={}", server.url("/v1"));
    project.plugin(["test", &endpoint]).run();
    let posted = Vec::from_iter(requests.try_iter());
    assert!(posted.iter().any(|request| request.starts_with("POST /v1/CpuAndMemory {")));

    let as_a_strangers = project.plugin(["test", "audit.wasm", &endpoint]).output();
    assert!(!as_a_strangers.status.success() && as_a_strangers.stderr.contains("allow.connect"));
    assert_eq!(requests.try_iter().count(), 0);

    let with_no_server =
        project.plugin(["test", &format!("--set=endpoint=http://127.0.0.1:{}", free_port())]).output();
    with_no_server.log_with("audit failed: it delivered 0 of");
}

#[test]
fn the_ported_reporter_alerts_on_jvm_profilers_records() {
    let project = project_from("porting-reporters.md", "heap-alert");
    let line =
        |used| format!("{{\"heapMemoryMax\":1.0E8,\"heapMemoryTotalUsed\":{used}E7,\"host\":\"vm\"}}\n");
    project.write("old/CpuAndMemory.json", line("2.0") + &line("9.5"));
    let (server, requests) = http_server();
    project.plugin(["test", "--records", "old", &format!("--set=alertUrl={}", server.url("/alerts"))]).run();
    assert_eq!(Vec::from_iter(requests.try_iter()), [r#"POST /alerts {"host":"vm","used":0.95}"#]);
}

#[test]
fn a_bundled_plugin_can_be_inspected_by_name() {
    let shown = cli(["plugin", "inspect", "file"]).run().stdout;
    assert!(shown.contains("rollingSize") && shown.contains(r#"write: ["{outputDir}"]"#));
}

#[test]
fn mistakes_are_named_and_harm_nothing() {
    let project = PluginProject::new(&["reporter", "taken"]);
    project.write("src/lib.rs", "my work");
    let refused = |command: Cmd, words: &str| {
        let output = command.output();
        output.log_with(words);
        assert_eq!(output.status.code(), Some(1));
    };
    refused(cli(["plugin", "new", "reporter"]).arg(project.path()), "exists already");
    assert_eq!(project.read("src/lib.rs"), "my work");
    refused(cli(["plugin", "new", "reporter", "console"]), "a bundled plugin has that name");
    refused(cli(["plugin", "new", "reporter", "a b"]), "letters, digits");
    refused(cli(["plugin", "build"]), "not a plugin project");
    refused(project.plugin(["inspect"]), "not built yet");
    refused(project.plugin(["compile", "manifest.json"]), "not a WebAssembly component");
    project.write("manifest.json", "{\n\"name\": \"taken\",\n}");
    refused(project.plugin(["build"]), "line 3");
}
