//! The jar where its library is hard to unpack or to load. The application runs whatever happens.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use sandweft_tests::{Cmd, Folder, Java, Jdk, Loading, Output};

/// Runs in a folder whose `tmp` and `home` stand for the real ones.
fn hello(folder: &Folder) -> Java {
    for name in ["tmp", "home"] {
        fs::create_dir_all(folder.join(name)).unwrap();
    }
    let java = Java::new("workload.Hello").options(["-Djava.io.tmpdir=tmp", "-Duser.home=home"]);
    java.loading(Loading::Jar).profile("durationProfiling=workload.Hello.main").in_folder(folder)
}

fn was_profiled(run: &Output) {
    assert_eq!((run.stdout.as_str(), run.logs()), ("hello\n", vec![]));
    assert_eq!(run.records().calls("workload.Hello.main"), 1);
}

fn ran_alone<'a>(run: &'a Output, reason: &str) -> &'a str {
    assert_eq!((run.stdout.as_str(), run.logs().len()), ("hello\n", 1), "{run:?}");
    run.log_with(reason)
}

fn private_folder() -> String {
    format!(".sandweft-{}", rustix::process::geteuid().as_raw())
}

#[test]
fn a_noexec_temporary_folder_and_a_read_only_home_are_passed_over() {
    let mounted = |folder: &Folder, more: &str| {
        let script = format!(
            r#"mount --bind tmp tmp && mount -o remount,bind,noexec tmp && mount -t tmpfs -o ro none home {more} &&
               exec "$@""#
        );
        let unshare = Cmd::new("unshare").args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"]);
        unshare.args(hello(folder).command_line()).in_folder(folder).run()
    };
    let folder = Folder::new();
    was_profiled(&mounted(&folder, ""));
    assert_eq!((folder.list("tmp/.sandweft-0").len(), folder.list(".sandweft-0").len()), (0, 1));

    let run =
        mounted(&Folder::new(), r#"&& mount --rbind . . && mount -o remount,bind,ro "$PWD" && cd "$PWD""#);
    let message = ran_alone(&run, "-Dsandweft.tmpdir=DIR");
    assert!(message.contains("noexec") && message.contains("Read-only"), "{message}");
}

#[test]
fn a_folder_that_others_could_change_is_not_trusted() {
    let open_to_all = |path| fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
    let ours = format!("tmp/{}", private_folder());
    let [planted, linked, renamable] = [(); 3].map(|()| Folder::new());
    let runs = [&planted, &linked, &renamable].map(hello);
    fs::create_dir(planted.join(&ours)).unwrap();
    open_to_all(planted.join(&ours));
    symlink(".", linked.join(&ours)).unwrap();
    open_to_all(renamable.join("tmp"));
    for run in runs.map(Java::run) {
        was_profiled(&run);
        assert_eq!(run.folder.list(&format!("home/{}", private_folder())).len(), 1);
    }
}

#[test]
fn jvms_that_start_together_share_one_copy() {
    let shared = Folder::new();
    fs::set_permissions(shared.path(), Permissions::from_mode(0o1777)).unwrap();
    let option = format!("-Djava.io.tmpdir={}", shared.path().display());
    for jvm in [(); 3].map(|()| hello(&Folder::new()).option(&option).start()) {
        was_profiled(&jvm.finish().success());
    }
    assert_eq!(shared.list(&private_folder()).len(), 1);
}

#[test]
fn a_platform_without_a_library_is_named() {
    let folder = Folder::new();
    ran_alone(&hello(&folder).option("-Dos.arch=riscv64").run(), "no native library for Linux-riscv64");
    ran_alone(&hello(&folder).option("-Dos.name=Plan 9").run(), "no native library for Plan 9-");

    // Any library will do for musl's loader, which is known by its name.
    let loader = folder.join("ld-musl-x86_64.so.1");
    fs::copy(Jdk(17).program("../lib/jvm/lib/libjsig.so"), &loader).unwrap();
    ran_alone(&hello(&folder).env("LD_PRELOAD", loader).run(), "-musl; use one built for it");
    assert!(folder.list("tmp").is_empty());
}

#[test]
fn a_security_manager_needs_the_grant_that_is_named() {
    // JDK 24 removed it.
    for jdk in [Jdk(8), Jdk(21)] {
        let guarded = || hello(&Folder::new()).on(jdk).option("-Djava.security.manager");
        let refused = guarded().run();
        let (_, grant) = ran_alone(&refused, "SecurityManager").split_once("policy file: ").unwrap();
        was_profiled(&guarded().file("policy", grant).option("-Djava.security.policy=policy").run());
        was_profiled(&guarded().loading(Loading::Native).run());
    }
}
