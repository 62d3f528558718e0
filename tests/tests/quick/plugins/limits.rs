//! A plugin that passes a limit is stopped by name, and disturbs nothing else.

use sandweft_tests::{Folder, Sandboxed};

use super::{Silent, assert_copied, health, java, unruly};

fn assert_disabled(fields: &str, reason: &str) -> String {
    let run = unruly(fields).expect("plugin guest is disabled");
    assert!(run.log_with("plugin guest is disabled").contains(reason));
    assert!(run.log_with("plugin guest was stopped and will be restarted").contains(reason));
    run.log_with("reporter guest lost ");
    run.stderr
}

#[test]
fn an_endless_loop() {
    assert_disabled("options: {does: loop}, limits: {call: 300ms}", "300ms (plugins.guest.limits.call)");
}

#[test]
fn endless_recursion() {
    assert_disabled("options: {does: recurse}", "it ran out of stack");
}

#[test]
fn memory_growth() {
    assert_disabled("options: {does: grow}, limits: {memory: 8mb}", "8mb (plugins.guest.limits.memory)");
}

#[test]
fn a_panic_shows_its_place_and_forges_no_line() {
    let stderr = assert_disabled("options: {does: panic}", "on purpose");
    assert!(stderr.contains("src/lib.rs:") && !stderr.contains("\nsandweft: forged"));
}

#[test]
fn a_huge_return_value() {
    assert_disabled("options: {does: huge}", "more than 16 MiB");
}

#[test]
fn a_blocked_socket() {
    let Silent { address, listener: _open } = &Silent::start();
    let fields = format!("options: {{does: block, target: '{address}'}}, allow: {{connect: ['{address}']}}");
    assert_disabled(&format!("{fields}, limits: {{call: 300ms}}"), "plugins.guest.limits.call");
}

#[test]
fn a_log_flood() {
    let run = unruly("options: {does: flood}, limits: {logLines: 7}").expect("plugins.guest.limits.logLines");
    assert_eq!(run.logs().iter().filter(|line| line.contains("plugin guest: chatter")).count(), 7);
}

#[test]
fn too_many_sockets() {
    let server = Silent::start();
    let address = &server.address;
    let fields = format!("options: {{does: hoard, target: '{address}'}}, allow: {{connect: ['{address}']}}");
    unruly(&format!("{fields}, limits: {{sockets: 3}}")).expect("plugins.guest.limits.sockets is 3");
    assert_eq!(server.listener.incoming().map_while(Result::ok).count(), 3);
}

#[test]
fn too_much_disk() {
    let run = unruly("options: {does: fill}, allow: {write: [spool]}, limits: {disk: 1mb}")
        .expect("plugins.guest.limits.disk is 1mb");
    assert_eq!(run.folder.read("spool/filler").len(), 1_040_000);
}

#[test]
fn too_much_cpu_but_it_still_gets_its_records_at_exit() {
    let run =
        unruly("options: {does: busy}, limits: {cpu: 1%}").expect("plugin guest is held to 1% of a core");
    assert!(!run.stderr.contains("lost"));
}

#[test]
fn one_trap_loses_nothing() {
    let run = unruly("options: {does: panic-on-third}, allow: {write: [spool]}").expect("just once");
    assert_copied(&run, &["first"]);
}

#[test]
fn what_was_acknowledged_is_not_offered_again() {
    let run = unruly("options: {does: stutter}, allow: {write: [spool]}").expect("one at a time");
    assert_copied(&run, &["first"]);
}

#[test]
fn a_reporter_that_never_returns_does_not_keep_the_jvm_and_its_loss_is_exact() {
    let mut sandboxed = unruly("options: {does: loop}, limits: {call: 1h}, allow: {records: ['*']}");
    sandboxed.process.wait_until("the reporter to open", |process| {
        health(&process.records().last("AgentStatus"))["state"] == "running"
    });
    let run = sandboxed.finish();
    let files =
        run.folder.list("records").into_iter().map(|name| run.folder.read(&format!("records/{name}")));
    let all: usize = files.map(|text| text.lines().count()).sum();
    run.log_with(&format!("reporter guest lost {all} records of {all}"));
}

#[test]
fn a_silent_server_holds_up_neither_start_nor_exit() {
    let Silent { address, listener: _open } = &Silent::start();
    let config = format!("reporter: [file, redis]\nredis.url: '{address}'\nplugins.redis.limits.call: 1h\n");
    Sandboxed::start(java(&Folder::new(), &config)).finish().log_with("reporter redis lost ");
}

#[test]
fn another_plugins_error_is_hidden_from_a_reporter_without_a_grant() {
    let config = "reporter: [file, guest, other]\nplugins:\n  other: {path: guest.wasm, options: {does: stall}}\n  \
                  guest: {path: guest.wasm, options: {does: copy}, allow: {write: [spool]}}\n";
    let java = java(&Folder::new(), config).file("guest.wasm", super::component("unruly"));
    let mut sandboxed = Sandboxed::start(java);
    sandboxed.process.wait_until("the hidden error", |process| {
        let copy = std::fs::read_to_string(process.folder().join("spool/first-AgentStatus.json"));
        copy.is_ok_and(|copy| copy.contains(r#""lastError":"***""#))
    });
    let run = sandboxed.finish();
    assert!(run.folder.read("records/AgentStatus.json").contains("not now"));
    assert!(!run.folder.read("spool/first-AgentStatus.json").contains("not now"));
}
