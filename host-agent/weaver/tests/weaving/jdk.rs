//! Running the JDKs in `$SANDWEFT_TOOLS` whose versions `$SANDWEFT_JDKS` lists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, process};

/// Class files by name.
pub type Classes = BTreeMap<String, Vec<u8>>;

pub struct Jdk {
    pub version: u32,
    bin: PathBuf,
    /// The programs in `java/`, as this JDK's compiler writes them.
    pub fixtures: Classes,
}

pub static JDKS: LazyLock<Vec<Jdk>> = LazyLock::new(|| {
    let versions = env::var("SANDWEFT_JDKS").unwrap_or_else(|_| "17".into());
    let jdks: Vec<_> = versions.split_whitespace().map(Jdk::new).collect();
    assert!(!jdks.is_empty(), "SANDWEFT_JDKS lists no version");
    jdks
});

impl Jdk {
    fn new(version: &str) -> Self {
        let tools = env::var("SANDWEFT_TOOLS").expect("SANDWEFT_TOOLS must name the folder of the JDKs");
        let bin = Path::new(&tools).join(format!("jdk{version}/bin"));
        let version = version.parse().expect("SANDWEFT_JDKS must list version numbers");
        let mut jdk = Self { version, bin, fixtures: Classes::new() };

        let sources = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/weaving/java"));
        let sources = sources.filter(|source| version >= 17 || !source.ends_with("Modern.java"));
        let out = Scratch::new();
        output(jdk.tool("javac").args(["-J-XX:TieredStopAtLevel=1", "-g", "-d"]).arg(&out.0).args(sources));
        let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
        jdk.fixtures = files(&out.0).map(|path| (name(&path), fs::read(path).unwrap())).collect();
        jdk.fixtures.remove("Absent").unwrap();
        jdk
    }

    fn tool(&self, name: &str) -> Command {
        Command::new(self.bin.join(name))
    }

    /// Runs `java` or `javap` on the fixtures, with `classes` added or put in their place.
    pub fn run(&self, tool: &str, classes: &Classes, arguments: &[&str]) -> String {
        let folder = Scratch::new();
        for (name, bytes) in self.fixtures.iter().chain(classes) {
            fs::write(folder.0.join(format!("{name}.class")), bytes).unwrap();
        }
        output(self.tool(tool).current_dir(&folder.0).args(["-cp", "."]).args(arguments))
    }

    pub fn java(&self, classes: &Classes, arguments: &[&str]) -> String {
        self.run("java", classes, &[&["-XX:+UseSerialGC"], arguments].concat())
    }

    /// The fixture called `name` and its nested classes.
    pub fn program(&self, name: &str) -> Classes {
        let mut classes = self.fixtures.clone();
        classes.retain(|class, _| class.split('$').next() == Some(name));
        classes
    }
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{out}\n{err}");
    out.into_owned()
}

struct Scratch(PathBuf);

impl Scratch {
    fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("weaving-{}-{}", process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
