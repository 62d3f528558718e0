//! Compiles the hooks class, which the library carries inside it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const SOURCE: &str = "../java/hooks/java/lang/SandweftHooks.java";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let javac =
        env::var_os("JAVA_HOME").map_or_else(|| "javac".into(), |home| PathBuf::from(home).join("bin/javac"));
    let status = Command::new(&javac)
        .args(["--release", "8", "-Xlint:all,-options", "-Werror", SOURCE, "-d"])
        .arg(env::var_os("OUT_DIR").expect("cargo sets it"))
        .status()
        .unwrap_or_else(|error| {
            panic!("cannot run {}: {error}; set JAVA_HOME to a JDK 17 or later", javac.display())
        });
    assert!(status.success(), "javac failed");
}
