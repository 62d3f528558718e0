//! A component from another toolchain meets the same grants and limits through WASI.

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use sandweft_tests::tools::{install, repository};
use sandweft_tests::{Cmd, Folder, Sandboxed, cli};

/// The folder with the component and the cache of its machine code.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let (sources, built) = (Folder::new(), repository("target/bundled/python"));
    sources.write("unruly.py", std::fs::read(repository("tests/plugins/python/unruly.py")).unwrap());
    let _ = std::fs::remove_dir_all(&built);
    std::fs::create_dir_all(&built).unwrap();
    let wasm = built.join("guest.wasm");
    let componentize = Cmd::new(install("componentize-py").join("bin/componentize-py")).in_folder(&sources);
    let componentize = componentize.arg("-d").arg(repository("wit")).args(["-w", "reporter", "componentize"]);
    let compile = cli(["plugin", "compile"]).env("SANDWEFT_CACHE_DIR", built.join("cache"));
    for step in [componentize.args(["unruly", "-o"]), compile] {
        step.arg(&wasm).timeout(Duration::from_secs(900)).run();
    }
    built
});

fn python(fields: &str) -> Sandboxed {
    let folder = Folder::new();
    std::os::unix::fs::symlink(BUILT.join("guest.wasm"), folder.join("guest.wasm")).unwrap();
    let java = Sandboxed::java(&folder, &Sandboxed::config(fields)).env("SHOWN", "1").env("HIDDEN", "1");
    Sandboxed::start(java.env("SANDWEFT_CACHE_DIR", BUILT.join("cache")))
}

fn in_spool(does: &str, target: &str) -> Sandboxed {
    let allow = "allow: {write: [spool], env: [SHOWN]}, limits: {disk: 1mb}";
    python(&format!("options: {{does: {does}, target: '{target}'}}, {allow}"))
}

#[test]
fn a_sleep_ends_on_time_or_at_the_deadline() {
    python("options: {does: sleep, target: 0.01}").expect("plugin guest: woke");
    python("options: {does: sleep, target: 86400}, limits: {call: 1s}")
        .expect("1s (plugins.guest.limits.call)");
}

#[test]
fn there_are_no_sockets_even_under_a_grant() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    python(&format!("options: {{does: socket, target: {port}}}, allow: {{connect: ['127.0.0.1:{port}']}}"))
        .expect("plugin guest: refused: PermissionError");
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[test]
fn it_writes_in_its_folder_and_sees_only_granted_variables() {
    let mut sandboxed = in_spool("write", "spool/variables");
    sandboxed.process.wait_until("the file", |process| process.folder().join("spool/variables").exists());
    assert_eq!(sandboxed.finish().folder.read("spool/variables"), "SHOWN");
}

#[test]
fn it_leaves_its_folder_by_neither_path_nor_link() {
    let run = in_spool("write", "spool/../outside").expect("plugin guest: refused: ");
    assert!(!run.folder.join("outside").exists());
    let run = in_spool("link", "spool/link").expect("plugin guest may not make symbolic links");
    assert!(run.folder.list("spool").is_empty());
}

#[test]
fn stdout_and_disk_space_are_guarded() {
    python("options: {does: print}").expect("plugins.guest.allow.stdout: true");
    in_spool("fill", "spool/filler").expect("1mb (plugins.guest.limits.disk)");
}
