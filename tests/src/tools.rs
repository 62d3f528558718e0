//! Where things are: the checkout, `dist/`, and tools, which are installed on first use.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, Once, OnceLock};

use wasm_encoder::{ComponentSection, CustomSection};

/// A path in the checkout.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ is in the checkout").join(path)
}

/// A file that `make dist` leaves, such as `lib/libsandweft.so`. `SANDWEFT_DIST` names another build's folder.
pub fn dist(path: &str) -> PathBuf {
    let file = env::var_os("SANDWEFT_DIST").map_or_else(|| repository("dist"), PathBuf::from).join(path);
    assert!(file.exists(), "{} is missing: run `make dist`", file.display());
    file
}

/// The component of a bundled plugin, as the build left it, to load by path like anyone else's.
pub fn component(name: &str) -> Vec<u8> {
    let target = repository(&env::var("CARGO_TARGET_DIR").unwrap_or_else(|_| "target".into()));
    fs::read(target.join(format!("bundled/{name}.wasm"))).expect("the component is missing: run `make dist`")
}

/// The folder of a tool that `tests/tools/install` has a recipe for.
pub fn install(name: &str) -> PathBuf {
    run_once("install", name);
    let default = || env::home_dir().expect("a home folder").join(".cache/sandweft-tools");
    env::var_os("SANDWEFT_TOOLS").map_or_else(default, PathBuf::from).join(name)
}

/// The jars of `tests/tools/jars/<set>.xml`, sorted.
pub fn jars(set: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(install(&format!("jars/{set}"))).expect("list the jars");
    let mut jars: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    jars.retain(|path| path.extension().is_some_and(|extension| extension == "jar"));
    jars.sort();
    jars
}

/// The class path of a folder of `tests/java`: its classes, then the jars that it needs.
pub fn classes(folder: &str) -> Vec<PathBuf> {
    env::split_paths(run_once("compile-java", folder).trim_end()).collect()
}

/// The component of a plugin in `tests/plugins`.
pub fn plugin(name: &str) -> Vec<u8> {
    static BUILT: Once = Once::new();
    let target = repository("target/bundled");
    BUILT.call_once(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--locked", "--target", "wasm32-unknown-unknown", "--target-dir"]);
        let output = cargo.arg(&target).current_dir(repository("tests/plugins")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    });
    let module =
        std::fs::read(target.join(format!("wasm32-unknown-unknown/release/{}.wasm", name.replace('-', "_"))))
            .unwrap();
    sandweft_sandbox::componentize(&module).unwrap()
}

/// The component with one more custom section. Of two with one name, the later counts.
pub fn with_section(mut component: Vec<u8>, name: &str, data: &[u8]) -> Vec<u8> {
    CustomSection { name: name.into(), data: data.into() }.append_to_component(&mut component);
    component
}

/// The tests share a cache, so that each plugin is compiled once.
pub fn plugin_cache() -> PathBuf {
    repository("target/bundled/cache")
}

/// Runs a script of `tests/tools` once per process and argument, and gives its output.
fn run_once(script: &str, argument: &str) -> String {
    static OUTPUTS: Mutex<BTreeMap<String, Arc<OnceLock<String>>>> = Mutex::new(BTreeMap::new());
    let call = format!("{script} {argument}");
    let cell = OUTPUTS.lock().expect("nothing panics under it").entry(call.clone()).or_default().clone();
    let run = || {
        let output =
            Command::new(repository("tests/tools").join(script)).arg(argument).output().expect("run a tool");
        assert!(output.status.success(), "`{call}` failed:\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    cell.get_or_init(run).clone()
}

/// Compiles `tests/input/NAME.c` into `folder`, and gives the option that loads it as an agent.
pub fn c_agent(name: &str, folder: &crate::Folder) -> String {
    let include = crate::Jdk::default()
        .program("java")
        .canonicalize()
        .expect("find the JDK")
        .with_file_name("../include");
    let library = folder.join(format!("{name}.so"));
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&library);
    cc.arg("-I")
        .arg(include.join("linux"))
        .arg("-I")
        .arg(include)
        .arg(repository(&format!("tests/input/{name}.c")));
    assert!(cc.status().expect("run cc").success(), "{name}.c does not compile");
    format!("-agentpath:{}", library.display())
}
