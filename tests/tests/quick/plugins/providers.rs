//! A third-party config provider sets only the keys that it is granted.

use sandweft_tests::{Folder, Output, Sandboxed};

use super::{component, java};

fn run(fields: &str) -> Output {
    let config =
        format!("configProvider: guest\ncluster: east\nplugins:\n  guest: {{path: guest.wasm, {fields}}}\n");
    let folder = Folder::new();
    let path = folder.write("guest.wasm", component("greedy"));
    // Compiled ahead, so that a loaded machine cannot make it miss the deadline for loading the config.
    let cache = sandweft_tests::tools::repository("target/bundled/cache");
    sandweft_tests::cli(["plugin", "compile"]).arg(path).env("SANDWEFT_CACHE_DIR", cache).run();
    let run = Sandboxed::start(java(&folder, &config)).finish();
    assert_eq!(run.records().first("CpuAndMemory")["cluster"], "east");
    run
}

#[test]
fn granted_keys_apply_and_it_sees_neither_the_file_nor_the_environment() {
    let run = run("options: {tag: '$${PATH}', cluster: west}, allow: {keys: [tag, 'labels.*']}");
    assert!(run.log_with("`cluster`").contains("plugins.guest.allow.keys"));
    let record = run.records().first("CpuAndMemory");
    assert!(record["tag"] == "${PATH}" && record["labels"]["text"] == "none", "{record}");
}

#[test]
fn it_cannot_add_grants_or_plugins() {
    let run = run(
        "options: {plugins.guest.allow.stdout: true, plugins.new.path: guest.wasm}, allow: {keys: ['*']}",
    );
    for key in ["plugins.guest.allow.stdout", "plugins.new.path"] {
        assert!(run.log_with(key).contains("config provider guest"));
    }
}

#[test]
fn one_that_loops_or_floods_is_stopped_and_the_file_applies() {
    run("options: {loop: true}, limits: {call: 300ms}")
        .log_with("plugin guest: it was stopped: it passed its deadline");
    run("options: {flood: true}").log_with("plugin guest: it returned more than 10000 entries");
}
