//! The tarball, unpacked outside the checkout.

use sandweft_tests::tools::dist;
use sandweft_tests::{Cmd, Folder, Java};

#[test]
fn the_unpacked_tarball_runs_and_attaches() {
    let name = format!("sandweft-{}-linux-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let folder = Folder::new();
    Cmd::new("tar")
        .arg("-xf")
        .arg(dist(&format!("{name}.tar.gz")))
        .arg("--strip-components=1")
        .in_folder(&folder)
        .run();
    let sandweft = || Cmd::new(folder.join("bin/sandweft")).in_folder(&folder);

    let hello = sandweft().args(["run", "--set", "durationProfiling=workload.Hello.main", "--"]);
    let run = hello.args(Java::new("workload.Hello").command_line()).run();
    assert!(run.stdout == "hello\n" && run.stderr.contains("workload.Hello.main"), "{run:?}");

    let jvm = Java::new("app.Serve").option("-Dward=7").ready();
    assert!(sandweft().args(["sysprop", &jvm.pid().to_string(), "ward"]).run().stdout.contains('7'));

    assert!(folder.read("share/bash-completion/completions/sandweft").contains("watch"));
    assert!(folder.read("THIRD-PARTY-LICENSES").contains("======== wasmtime-"));
}
