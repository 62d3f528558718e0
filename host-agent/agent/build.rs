//! Compiles the Java classes that the library carries inside it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const HOOKS: &str = "../java/hooks/java/lang/SandweftHooks.java";
const COUNTERS: &str = "../java/counters/java/lang/SandweftCounters.java";
const STRINGS: &str = "../java/counters/java/lang/SandweftStrings.java";

fn main() {
    println!("cargo::rerun-if-changed={HOOKS}\ncargo::rerun-if-changed=../java/counters");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    compile(&[Path::new(COUNTERS)], &out);

    let modular = out.join("modular");
    let source = modular.join("SandweftCounters.java");
    let text = fs::read_to_string(COUNTERS).expect("the source is readable");
    fs::create_dir_all(&modular)
        .and_then(|()| fs::write(&source, text.replace("sun.misc.Unsafe", "jdk.internal.misc.Unsafe")))
        .expect("OUT_DIR is writable");
    compile(&[&source, Path::new(STRINGS)], &modular);
}

/// As JDK 8 source, which knows no modules and so may see the JDK's internals.
fn compile(sources: &[&Path], out: &Path) {
    let javac =
        env::var_os("JAVA_HOME").map_or_else(|| "javac".into(), |home| PathBuf::from(home).join("bin/javac"));
    let status = Command::new(&javac)
        .args(["-J-XX:TieredStopAtLevel=1", "-source", "8", "-target", "8", "-XDignore.symbol.file"])
        .args(["-Xlint:all,-options", "-Werror", "-d"])
        .args([out, Path::new(HOOKS)])
        .args(sources)
        .status()
        .unwrap_or_else(|error| {
            panic!("cannot run {}: {error}; set JAVA_HOME to a JDK 17 or later", javac.display())
        });
    assert!(status.success(), "javac failed");
}
