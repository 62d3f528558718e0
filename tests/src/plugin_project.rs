//! A plugin project, made as an author makes it.

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::{Cmd, Folder, Java, Value, cli, tools};

pub struct PluginProject {
    parent: Folder,
    name: String,
}

impl PluginProject {
    /// `args` follow `sandweft plugin new`: the world, the name, and any flags.
    pub fn new(args: &[&str]) -> Self {
        Self { parent: cli(["plugin", "new"]).args(args).run().folder, name: args[1].into() }
    }

    pub fn path(&self) -> PathBuf {
        self.parent.join(&self.name)
    }

    pub fn read(&self, file: &str) -> String {
        self.parent.read(&format!("{}/{file}", self.name))
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        self.parent.write(&format!("{}/{file}", self.name), contents);
    }

    /// The agent's option that loads the project's own config file.
    pub fn config_option(&self) -> String {
        format!("configFile={}", self.path().join("sandweft.yaml").display())
    }

    /// `sandweft plugin ARGS`, in the project.
    pub fn plugin(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        self.command(tools::dist("bin/sandweft")).arg("plugin").args(args)
    }

    pub fn cargo(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
        self.command(env!("CARGO").into()).args(args)
    }

    /// All projects share one target folder, so that the SDK's dependencies are built once.
    fn command(&self, program: PathBuf) -> Cmd {
        Cmd::new("env")
            .args(["--chdir", &self.name])
            .arg(program)
            .in_folder(&self.parent)
            .env("CARGO_TARGET_DIR", tools::repository("target/plugin-projects"))
            .timeout(crate::PATIENCE * 10)
    }

    /// Takes an unchanged reporter template, in any language, from its sources into a JVM.
    pub fn check_as_the_reporter_template(&self) {
        let file = format!("{}.wasm", self.name);
        self.plugin(["build"]).run();
        let shown = self.plugin(["inspect", &file]).run().stdout;
        for words in [&self.name, "reporter of sandweft:plugin@0.1", "stdout: true", "prefix"] {
            assert!(shown.contains(words), "inspect does not show {words:?}");
        }
        let compiled = self.plugin(["compile", &file]).run().stdout;
        assert!(PathBuf::from(compiled.trim_end().trim_start_matches("Compiled into ")).is_file());

        let replayed = self.plugin(["test", "--set", "prefix=jvm."]).run();
        assert!(printed(&replayed.stdout, "jvm.CpuAndMemory")[0]["heapMemoryMax"].is_f64());
        replayed.log_with(&format!("it delivered {0} of {0} records", replayed.stdout.lines().count()));
        let refused = self.plugin(["test", "--set", "prefx=a"]).output();
        assert!(!refused.status.success() && refused.log_with(" failed: ").contains("prefx"));

        let options = format!("{},durationProfiling=app.Timed.*,shutdownTimeout=60s", self.config_option());
        let run = Java::new("app.Timed").profile(&options).run();
        assert_eq!(run.records().calls("app.Timed.nap"), 20);
        for kind in ["ProcessInfo", "MethodDuration"] {
            assert_eq!(printed(&run.stdout, kind), run.records().all(kind));
        }
    }
}

fn printed(stdout: &str, kind: &str) -> Vec<Value> {
    let records = stdout.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(' '));
    records.map(|json| serde_json::from_str(json).expect("a whole record")).collect()
}
