//! Attaching across namespaces and users. These need `unshare`, and the last needs root.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use sandweft_tests::{Cmd, Folder, Java, Jdk, Loading, Output, Process, cli, jdks, tools, wait_until};

/// The JVM as process 1 of new namespaces in which `dist/` is hidden, with its pid as we see it.
fn contained(jdk: Jdk, mounts: &str) -> (Process, String) {
    let modules = (jdk > Jdk(8)).then_some("--limit-modules=java.base");
    let java = Java::new("clinic.Patient").on(jdk).option("-Dward=7").options(modules);
    let script = format!(r#"mount -t tmpfs none "$0" && {mounts} && exec "$@""#);
    let namespaces =
        ["--map-root-user", "--pid", "--mount", "--net", "--fork", "--kill-child", "--mount-proc"];
    let unshare = Cmd::new("unshare").args(namespaces).args(["sh", "-c", &script]).arg(tools::dist(""));
    let mut container = unshare.args(java.command_line()).start();
    container.wait_for_line("ready");
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", container.pid())).unwrap();
    (container, children.trim().into())
}

fn ward(pid: &str) -> Output {
    cli(["sysprop", pid, "ward"]).output()
}

#[test]
fn process_1_of_a_container_without_the_attach_module() {
    for jdk in jdks() {
        let (container, pid) = contained(jdk, "mount -t tmpfs none /tmp");
        let listed = cli(["ps", "--json"]).run().json_lines();
        let row = listed.iter().find(|row| row["pid"].as_u64() == pid.parse().ok()).unwrap();
        assert!(row["containerPid"] == 1 && row["main"] == "clinic.Patient", "{row}");
        assert!(ward(&pid).success().stdout.contains("ward  7"));
        cli(["stop", &pid]).run();
        assert!(ward(&pid).success().stdout.contains("ward  7"));
        assert_eq!(container.finish().success().stdout, "ready\n");
    }
}

#[test]
fn a_tmp_that_forbids_execution_is_passed_over_and_a_read_only_one_is_named() {
    let (container, pid) =
        contained(Jdk::default(), "mount -t tmpfs -o noexec none /tmp && mount -t tmpfs none /var/tmp");
    assert!(ward(&pid).success().stdout.contains("ward  7"));
    assert!(fs::read_to_string(format!("/proc/{pid}/maps")).unwrap().contains("/var/tmp/.sandweft-"));
    container.finish().success();

    let (container, pid) = contained(Jdk::default(), "mount -t tmpfs -o ro none /tmp");
    ward(&pid).refused("needs a writable /tmp");
    assert_eq!(container.finish().success().stdout, "ready\n");
}

#[test]
fn root_attaches_to_another_users_jvm_and_a_third_user_is_told_why_not() {
    let as_user = |id: &str| format!("setpriv --reuid={id} --regid={id} --clear-groups");
    let public = Folder::new();
    fs::set_permissions(public.path(), Permissions::from_mode(0o755)).unwrap();
    fs::copy(tools::dist("bin/sandweft"), public.join("sandweft")).unwrap();
    fs::copy(Loading::Native.file(), public.join("libsandweft.so")).unwrap();
    for jdk in jdks() {
        // The JDK and the classes may lie under a private home, so they are mounted where that user can read them.
        let script = format!(
            r#"mount -t tmpfs none /tmp && cd /tmp && mkdir jdk classes && mount --bind "$0" jdk &&
               mount --bind "$1" classes && mount -t tmpfs none "$2" &&
               exec {} jdk/bin/java -Dward=7 -cp classes clinic.Patient"#,
            as_user("60001")
        );
        let folders =
            [tools::install(&format!("jdk{}", jdk.0)), tools::classes("clinic").remove(0), tools::dist("")];
        let mut jvm = Cmd::new("unshare").args(["--mount", "sh", "-c", &script]).args(folders).start();
        jvm.wait_for_line("ready");
        let run_as = |id| {
            let line = format!("exec {} ./sandweft sysprop {} ward", as_user(id), jvm.pid());
            Cmd::new("sh").args(["-c", &line]).in_folder(&public).output()
        };
        run_as("60002").refused("belongs to user 60001");
        assert!(ward(&jvm.pid().to_string()).success().stdout.contains("ward  7"));
        assert!(run_as("60001").success().stdout.contains("ward  7"));
        run_as("60002").refused("belongs to user 60001");
        assert_eq!(jvm.finish().success().stdout, "ready\n");
    }
}

#[test]
fn records_leave_the_last_of_a_volume_to_the_application() {
    let java = Java::new("app.Serve").profile("metricInterval=50,argumentProfiling=app.Serve.handle.1");
    let script = r#"mkdir records && mount -t tmpfs -o size=1m none records && "$@" && head -c 40000 /dev/zero > records/own"#;
    let unshare = Cmd::new("unshare").args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]);
    let mut process = unshare.args(java.command_line()).start();
    let mut calls = 0;
    wait_until("the volume to fill", || {
        calls += 1;
        process.send_line(&format!("{calls}{}", "x".repeat(10_000)));
        process.stderr().contains("left to the application")
    });
    process.finish().success();
}
