//! Which files load, and the cache of their machine code.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use sandweft_tests::tools::with_section;
use sandweft_tests::{Folder, Java, Output, Sandboxed, cli};

use super::{component, health, java};

/// Checks that the agent and `sandweft check` both refuse the file, for this reason.
fn assert_refused(wasm: Vec<u8>, fields: &str, reason: &str) {
    let folder = Folder::new();
    let run =
        Sandboxed::start(java(&folder, &Sandboxed::config(fields)).file("guest.wasm", wasm)).expect(reason);
    assert!(run.log_with(reason).contains("plugin guest") && !run.stderr.contains("lost"));
    let check = cli(["check", "agent.yaml"]).in_folder(&folder).env("SANDWEFT_CACHE_DIR", "cache").output();
    assert!(!check.status.success() && check.stderr.contains(reason), "{}", check.stderr);
    assert!(!folder.join("cache").exists());
}

#[test]
fn another_version_of_the_wit() {
    let mut wasm = component("unruly");
    for at in 0..wasm.len() {
        if wasm[at..].starts_with(b"@0.1.0") {
            wasm[at + 3] = b'7';
        }
    }
    assert_refused(wasm, "", "built for sandweft:plugin@0.7.0, and this agent runs sandweft:plugin@0.1.0");
}

#[test]
fn another_world_a_core_module_or_another_digest() {
    assert_refused(component("greedy"), "", "it is a config-provider, not a reporter");
    assert_refused(b"\0asm\x01\0\0\0".into(), "", "not a component");
    assert_refused(
        component("unruly"),
        &format!("sha256: '{}'", "ab".repeat(32)),
        "but the config pins abab",
    );
}

#[test]
fn options_that_the_reporter_refuses() {
    assert_refused(component("unruly"), "options: {does: refuse}", "does: it will not");
}

fn run_to_delivery(java: Java) -> Output {
    let mut sandboxed = Sandboxed::start(java);
    sandboxed.process.wait_until("a delivery", |process| {
        process.records().all("AgentStatus").iter().any(|status| health(status)["delivered"] != 0)
    });
    sandboxed.finish()
}

fn with_cache(cache: &Folder, wasm: &[u8]) -> Java {
    let java = Sandboxed::java(&Folder::new(), &Sandboxed::config("options: {does: nothing}"));
    java.file("guest.wasm", wasm).env("SANDWEFT_CACHE_DIR", cache.join("code"))
}

#[test]
fn a_large_plugin_has_to_be_compiled_ahead() {
    let (cache, wasm) = (Folder::new(), with_section(component("unruly"), "padding", &vec![0; 4 << 20]));
    Sandboxed::start(with_cache(&cache, &wasm)).expect("run `sandweft plugin compile guest.wasm`");
    let path = cache.write("large.wasm", &wasm);
    cli(["plugin", "compile"]).arg(path).env("SANDWEFT_CACHE_DIR", cache.join("code")).run();
    run_to_delivery(with_cache(&cache, &wasm));
}

#[test]
fn cached_code_is_used_only_if_it_is_intact_and_private() {
    let (cache, wasm) = (Folder::new(), component("unruly"));
    let run = || run_to_delivery(with_cache(&cache, &wasm));
    run();
    let entry = cache.join("code").join(&cache.list("code")[0]);
    let first = fs::metadata(&entry).unwrap();
    assert_eq!(first.mode() & 0o777, 0o600);
    run();
    assert_eq!(fs::metadata(&entry).unwrap().ino(), first.ino());

    let mut code = fs::read(&entry).unwrap();
    code[8192] ^= 1;
    fs::write(&entry, code).unwrap();
    run().log_with("it is damaged");
    fs::set_permissions(cache.join("code"), Permissions::from_mode(0o777)).unwrap();
    run().log_with("other users can write to it");
}
