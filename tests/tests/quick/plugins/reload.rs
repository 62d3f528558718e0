//! A changed config or plugin is applied live with no record lost, and a bad one is refused.

use sandweft_tests::tools::with_section;
use sandweft_tests::{Folder, Sandboxed};

use super::{assert_copied, component, java, unruly};

const IN_FORCE: &str = "the changed config is in force";

fn fields(options: &str) -> String {
    format!("options: {{{options}}}, allow: {{write: [spool]}}")
}

/// Replaces a file, waits for one more of a message, and makes a call.
fn change(sandboxed: &mut Sandboxed, file: &str, contents: impl AsRef<[u8]>, message: &str) {
    let before = sandboxed.process.stderr().matches(message).count();
    sandboxed.process.folder().write(file, contents);
    sandboxed.process.wait_until(message, |process| process.stderr().matches(message).count() > before);
    sandboxed.call();
}

fn change_options(sandboxed: &mut Sandboxed, options: &str, message: &str) {
    change(sandboxed, "agent.yaml", Sandboxed::config(&fields(options)), message);
}

fn await_copy(sandboxed: &mut Sandboxed, prefix: &str) {
    let file = format!("spool/{prefix}-MethodDuration.json");
    sandboxed.process.wait_until(&file, |process| process.folder().join(&file).exists());
}

#[test]
fn new_code_and_new_options() {
    let mut sandboxed = unruly(&fields("does: copy"));
    await_copy(&mut sandboxed, "first");
    let manifest = br#"{"options": {"target": {"default": "second"}}}"#;
    change(
        &mut sandboxed,
        "guest.wasm",
        with_section(component("unruly"), "sandweft:manifest", manifest),
        IN_FORCE,
    );
    await_copy(&mut sandboxed, "second");
    change_options(&mut sandboxed, "does: copy, target: third", IN_FORCE);
    await_copy(&mut sandboxed, "third");
    assert_copied(&sandboxed.finish(), &["first", "second", "third"]);
}

#[test]
fn the_backlog_goes_to_the_mended_reporter() {
    let mut sandboxed = unruly(&fields("does: stall"));
    sandboxed.process.wait_for_stderr("not now");
    change_options(&mut sandboxed, "does: copy", IN_FORCE);
    assert_copied(&sandboxed.finish(), &["first"]);
}

#[test]
fn each_new_destination_is_told_of_the_process_once() {
    let config = |options: &str| format!("options: {{{options}}}, allow: {{write: [spool], records: ['*']}}");
    let mut sandboxed = unruly(&config("does: stall"));
    for target in ["first", "second"] {
        let changed = Sandboxed::config(&config(&format!("does: copy, target: {target}")));
        change(&mut sandboxed, "agent.yaml", changed, IN_FORCE);
        await_copy(&mut sandboxed, target);
    }
    let run = sandboxed.finish();
    for copy in ["spool/first-ProcessInfo.json", "spool/second-ProcessInfo.json"] {
        assert_eq!(run.folder.read(copy), run.folder.read("records/ProcessInfo.json"));
    }
}

#[test]
fn bad_changes_leave_the_old_config() {
    let mut sandboxed = unruly(&fields("does: copy"));
    await_copy(&mut sandboxed, "first");
    change(&mut sandboxed, "agent.yaml", "reporter: [console\n", "agent.yaml:");
    change(
        &mut sandboxed,
        "agent.yaml",
        "reporter: console\nmetricInterval: soon\n",
        "agent.yaml:2: `metricInterval",
    );
    change_options(&mut sandboxed, "does: refuse", "it will not");
    change(&mut sandboxed, "guest.wasm", &component("unruly")[..5000], "cut short");
    let run = sandboxed.finish();
    assert!(!run.stderr.contains(IN_FORCE));
    assert_copied(&run, &["first"]);
}

#[test]
fn the_old_reporter_returns_if_the_new_one_fails_after_its_rehearsal() {
    let mut sandboxed = unruly(&fields("does: copy"));
    await_copy(&mut sandboxed, "first");
    change_options(&mut sandboxed, "does: refuse-late", "plugin guest keeps its old options");
    assert_copied(&sandboxed.finish(), &["first"]);
}

#[test]
fn the_suggested_grant_works_and_a_disabled_plugin_comes_back() {
    let mut sandboxed = unruly("options: {does: panic}");
    sandboxed.process.wait_for_stderr("plugin guest is disabled");
    let config = Sandboxed::config("options: {does: copy}");
    change(&mut sandboxed, "agent.yaml", &config, "to allow it, set ");
    let stderr = sandboxed.process.stderr();
    let line = stderr.lines().rev().find_map(|line| line.split_once("to allow it, set ")).unwrap().1;
    change(&mut sandboxed, "agent.yaml", format!("{config}{line}\n"), IN_FORCE);
    await_copy(&mut sandboxed, "first");
    sandboxed.finish();
}

#[test]
fn reporters_and_rules_come_and_go() {
    let java = java(&Folder::new(), "tag: alone\n").file("guest.wasm", component("unruly"));
    let mut sandboxed = Sandboxed::start(java);
    let config = Sandboxed::config(&fields("does: copy")) + "argumentProfiling: app.Serve.handle.1\n";
    change(&mut sandboxed, "agent.yaml", config, IN_FORCE);
    await_copy(&mut sandboxed, "first");
    change(&mut sandboxed, "agent.yaml", "tag: alone\n", IN_FORCE);
    sandboxed.process.wait_until("its thread to end", |process| {
        let threads = std::fs::read_dir(format!("/proc/{}/task", process.pid())).unwrap().flatten();
        !threads
            .flat_map(|thread| std::fs::read(thread.path().join("comm")))
            .any(|name| name == b"sandweft-guest\n")
    });
    let run = sandboxed.finish();
    assert_eq!(run.records().arguments("app.Serve.handle")["arg.1.tea"], 1);
    assert_eq!(run.folder.read("spool/first-MethodDuration.json").matches("duration.count").count(), 1);
}

#[test]
fn a_reporter_that_comes_late_is_told_of_the_process_and_the_others_not_again() {
    let java = java(&Folder::new(), "tag: alone\n").file("guest.wasm", component("unruly"));
    let mut sandboxed = Sandboxed::start(java);
    let config = Sandboxed::config("options: {does: copy}, allow: {write: [spool], records: [ProcessInfo]}");
    change(&mut sandboxed, "agent.yaml", config, IN_FORCE);
    let run = sandboxed.finish();
    assert_eq!(run.folder.read("spool/first-ProcessInfo.json"), run.folder.read("records/ProcessInfo.json"));
    assert_eq!(run.records().all("ProcessInfo").len(), 1);
}
