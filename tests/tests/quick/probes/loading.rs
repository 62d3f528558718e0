//! How probes are named, found, refused and reloaded.

use sandweft_tests::probes::counts;
use sandweft_tests::tenants::redeclared;
use sandweft_tests::{Java, Process, cli, json, tools};

/// `call-cost`, whose one handler names a payload after its one value, on `app.Serve.handle`.
fn echo(value: &str, calls: &[&str]) -> Vec<u8> {
    let methods = [json!({ "class": "app.Serve", "name": "handle" })];
    redeclared(
        "call-cost",
        &json!({ "interceptions": [{ "methods": methods, "enter": [value] }], "calls": calls }).to_string(),
    )
}

fn serve(config: &str) -> Java {
    let options = "configFile=conf/agent.yaml,metricInterval=100,shutdownTimeout=60s";
    Java::new("app.Serve").plugin("call-cost").file("conf/agent.yaml", config).profile(options)
}

fn call(process: &mut Process, line: &str) {
    process.send_line(line);
    process.wait_for_line(line);
}

fn change(process: &mut Process, write: impl FnOnce(&Process)) {
    let changes = |process: &Process| process.stderr().matches("the changed config is in force").count();
    let before = changes(process);
    write(process);
    process.wait_until("the change", |process| changes(process) > before);
}

#[test]
fn a_folder_is_scanned_and_its_probes_come_change_and_go() {
    let java = serve("probeDir: probes\n").file("conf/probes/notes.txt", "");
    let mut process = java.file("conf/probes/echo.wasm", echo("params[0]", &[])).start();
    call(&mut process, "one");
    change(&mut process, |process| {
        _ = process.folder().write("conf/probes/echo.wasm", echo("params[0].toUpperCase()", &[]))
    });
    call(&mut process, "two");
    change(&mut process, |process| {
        _ = process.folder().write("conf/probes/more.wasm", echo("params[0]", &[]))
    });
    call(&mut process, "three");
    change(&mut process, |process| _ = process.folder().write("conf/agent.yaml", "{}"));
    call(&mut process, "four");
    let records = process.finish().success().records();
    assert_eq!(records.payloads("echo", "count"), counts(&[("one", 1), ("TWO", 1), ("THREE", 1)]));
    assert_eq!(records.payloads("more", "count"), counts(&[("three", 1)]));
}

#[test]
fn a_real_call_needs_its_grant() {
    let run = |fields: &str| {
        let java = serve(&format!("probe: echo\nplugins:\n  echo: {{path: echo.wasm, {fields}}}\n"));
        let mut process =
            java.file("conf/echo.wasm", echo("params[0].concat('!')", &["java.lang.String.concat"])).start();
        call(&mut process, "tea");
        process.finish().success()
    };
    let refused = run("");
    refused.log_with(r#"set plugins.echo.allow.call: ["java.lang.String.concat"]"#);
    assert_eq!(refused.records().last("AgentStatus")["wovenMethods"], 0);
    assert_eq!(
        run("allow: {call: java.lang.String.concat}").records().payloads("echo", "count"),
        counts(&[("tea!", 1)])
    );
}

#[test]
fn mistakes_are_named_and_the_other_probes_run() {
    let config = "probe: [jbdc, files, sink]\nprobeEvents: sockets\nplugins:\n  sink: {path: sink.wasm}\n\
                  tenants:\n  pay: {classes: app.*, probe: jdbc, reporter: console}\n";
    let run = serve(config).file("conf/sink.wasm", tools::plugin("unruly")).run();
    for message in [
        "did you mean `jdbc`?",
        "probe sink is refused: it is a reporter",
        "`probeEvents` names probe sockets",
        "they are the operator's",
    ] {
        run.log_with(message);
    }
    assert_eq!(run.records().probe_health("files")["state"], "running");
}

#[test]
fn check_lists_what_a_probe_would_match_in_a_jar() {
    let check = |class_path| cli(["check", "probe=jdbc", "--classpath"]).arg(class_path);
    let listed = check(tools::jars("h2").remove(0)).run().stdout;
    for method in [
        "JdbcStatement.execute(java.lang.String, int[])",
        "JdbcPreparedStatement.executeQuery()",
        "JdbcConnection.close()",
    ] {
        assert!(listed.contains(&format!("  org.h2.jdbc.{method}\n")), "{listed}");
    }
    assert!(!listed.contains("JdbcResultSet.close()"), "{listed}");
    check("missing.jar".into()).output().log_with("cannot read missing.jar");
}

#[test]
fn probes_are_attached_stopped_and_attached_again() {
    let mut jvm = Java::new("app.Serve")
        .option("-Xcheck:jni")
        .plugin("call-cost")
        .file("echo.wasm", echo("params[0]", &[]))
        .ready();
    let options =
        "reporter=file,outputDir=records,shutdownTimeout=60s,probe=files,probe=echo,plugins.echo.path=";
    jvm.command(&["attach", &format!("{options}missing.wasm")]).output().refused("probe echo is refused");
    for line in ["one", "two"] {
        jvm.command(&["attach", &format!("{options}{}", jvm.folder().join("echo.wasm").display())]).run();
        call(&mut jvm, line);
        jvm.command(&["stop"]).run();
        jvm.wait_until("our threads to end", |jvm| jvm.agent_threads().is_empty());
        call(&mut jvm, "unseen");
    }
    let run = jvm.finish().success();
    assert_eq!(run.stdout, "ready\none\nunseen\ntwo\nunseen\n");
    assert_eq!(run.records().payloads("echo", "count"), counts(&[("one", 1), ("two", 1)]));
}
