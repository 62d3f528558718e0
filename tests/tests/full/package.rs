//! The tarball, unpacked outside the checkout.

use sandweft_tests::tools::{dist, repository};
use sandweft_tests::{Cmd, Folder, Jdk};

#[test]
fn the_unpacked_tarball_is_whole_and_runs_and_attaches() {
    let name = format!("sandweft-{}-linux-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let (download, folder) = (Folder::new(), Folder::new());
    let tarball = format!("{name}.tar.gz");
    for file in [&tarball, "SHA256SUMS"] {
        std::fs::copy(dist(file), download.join(file)).unwrap();
    }
    let checked =
        |folder| Cmd::new("sha256sum").args(["--check", "SHA256SUMS"]).in_folder(folder).run().stdout;
    assert!(checked(&download).contains(&tarball));
    Cmd::new("tar")
        .arg("-xf")
        .arg(download.join(tarball))
        .arg("--strip-components=1")
        .in_folder(&folder)
        .run();
    assert!(checked(&folder).contains("lib/libsandweft.so: OK"));

    Cmd::new(repository("tests/tools/check-installed"))
        .args(["bin/sandweft", "lib/sandweft.jar"])
        .env("JAVA_HOME", Jdk::default().program("java").ancestors().nth(2).unwrap())
        .in_folder(&folder)
        .run();

    for completions in [
        "bash-completion/completions/sandweft",
        "zsh/site-functions/_sandweft",
        "fish/vendor_completions.d/sandweft.fish",
    ] {
        assert!(folder.read(&format!("share/{completions}")).contains("watch"));
    }
    let licences = folder.read("THIRD-PARTY-LICENSES");
    for text in ["======== wasmtime-", "======== saphyr-parser-", "LLVM Exceptions", "Yann Collet"] {
        assert!(licences.contains(text), "{text}");
    }
}
