//! Compiles the Java classes that the library carries inside it, and has the linker order its code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const HOOKS: &str = "../java/hooks/java/lang/SandweftHooks.java";
const COUNTERS: &str = "../java/counters/java/lang/SandweftCounters.java";
const STRINGS: &str = "../java/counters/java/lang/SandweftStrings.java";
const COMMON_CODE: &str = "common-code.txt";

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
    order_code(&out);
}

/// Puts the functions that every profile runs side by side. Linux maps code 64 KiB or more at a time, so
/// scattered among the rest they would take several times the memory.
fn order_code(out: &Path) {
    println!("cargo::rustc-check-cfg=cfg(linker_script)\ncargo::rerun-if-changed={COMMON_CODE}");
    let setting = |name| env::var(name).unwrap_or_default();
    // Only with the toolchain's own linker, since gold and mold would reject the script.
    if setting("TARGET") != "x86_64-unknown-linux-gnu"
        || !setting("RUSTC_LINKER").is_empty()
        || setting("CARGO_ENCODED_RUSTFLAGS").contains("link")
    {
        return;
    }
    let list = fs::read_to_string(COMMON_CODE).expect("the list is readable");
    let names: BTreeSet<&str> = list.lines().filter(|line| !line.starts_with('#')).collect();
    // Should a listed hash be out of date, its function is at least among its few relatives.
    let stems = names
        .iter()
        .filter(|name| name.ends_with('E'))
        .filter_map(|name| name.strip_suffix(name.rsplit_once("17h")?.1));
    let sections = |names: BTreeSet<&str>| -> String {
        names.iter().map(|name| format!(".text.{name}* .text.unlikely.{name}*\n")).collect()
    };
    let (related, common) = (sections(stems.collect()), sections(names));
    let text = format!(
        "SECTIONS {{ .text.common : {{ *({common}) }} .text.related : {{ *({related}) }} }} INSERT BEFORE .text;
        sandweft_relocations = ADDR(.rela.dyn);
        sandweft_relocations_end = ADDR(.rela.dyn) + SIZEOF(.rela.dyn);"
    );
    let script = out.join("order.ld");
    fs::write(&script, text).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-arg=-T{}\ncargo::rustc-cfg=linker_script", script.display());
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
