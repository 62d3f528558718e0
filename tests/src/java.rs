//! Running a Java program, with or without the agent.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use crate::{Cmd, Folder, Jdk, Output, PATIENCE, Process, Records, tools};

/// A way of loading the agent at launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loading {
    Native,
    Jar,
}

impl Loading {
    pub const BOTH: [Self; 2] = [Self::Native, Self::Jar];

    /// The file in `dist/` that it loads.
    pub fn file(self) -> PathBuf {
        tools::dist(match self {
            Self::Native => "lib/libsandweft.so",
            Self::Jar => "lib/sandweft.jar",
        })
    }

    /// The JVM option, up to the file's path.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Native => "-agentpath:",
            Self::Jar => "-javaagent:",
        }
    }
}

#[derive(Clone)]
enum JvmOption {
    Plain(OsString),
    Agent(String),
}

/// A Java program to run, by default on [`Jdk::default`] and in a new empty folder.
#[derive(Clone)]
pub struct Java {
    jdk: Jdk,
    loading: Loading,
    options: Vec<JvmOption>,
    class_path: Vec<PathBuf>,
    main_class: String,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    folder: Option<Folder>,
    files: Vec<(String, Vec<u8>)>,
    timeout: Duration,
}

impl Java {
    /// A program of `tests/java`. The first part of its name is the folder that is compiled for it.
    pub fn new(main_class: &str) -> Self {
        let (folder, _) = main_class.split_once('.').expect("the class is in a package");
        Self::from_class_path(tools::classes(folder), main_class)
    }

    /// Any other program, such as one in [`tools::jars`].
    pub fn from_class_path(class_path: Vec<PathBuf>, main_class: &str) -> Self {
        Self {
            jdk: Jdk::default(),
            loading: Loading::Native,
            options: Vec::new(),
            class_path,
            main_class: main_class.into(),
            args: Vec::new(),
            env: Vec::new(),
            folder: None,
            files: Vec::new(),
            timeout: PATIENCE,
        }
    }

    pub fn on(mut self, jdk: Jdk) -> Self {
        self.jdk = jdk;
        self
    }

    /// Loads the agent with just these options. It keeps its place among the [`option`](Self::option)s.
    pub fn agent(mut self, options: &str) -> Self {
        self.options.push(JvmOption::Agent(options.into()));
        self
    }

    /// Loads the agent with these options and a file reporter, which [`Output::records`] reads.
    pub fn profile(self, options: &str) -> Self {
        let separator = if options.is_empty() { "" } else { "," };
        self.agent(&format!("reporter=file,outputDir={}{separator}{options}", Records::OUTPUT_DIR))
    }

    pub fn loading(mut self, loading: Loading) -> Self {
        self.loading = loading;
        self
    }

    /// An option for the JVM, such as `-Xmx64m`.
    pub fn option(mut self, option: impl AsRef<OsStr>) -> Self {
        self.options.push(JvmOption::Plain(option.as_ref().into()));
        self
    }

    pub fn options(self, options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        options.into_iter().fold(self, Self::option)
    }

    pub fn class_path(mut self, more: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.class_path.extend(more.into_iter().map(Into::into));
        self
    }

    /// An argument for the program.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn in_folder(mut self, folder: &Folder) -> Self {
        self.folder = Some(folder.clone());
        self
    }

    /// A file that the program will find in its working folder.
    pub fn file(mut self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.files.push((name.into(), contents.as_ref().into()));
        self
    }

    /// A plugin of `tests/plugins`, as `NAME.wasm` in its working folder.
    pub fn plugin(self, name: &str) -> Self {
        self.file(&format!("{name}.wasm"), tools::plugin(name))
            .env("SANDWEFT_CACHE_DIR", tools::plugin_cache())
    }

    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The command line from `java` on, for a launcher such as `sandweft run --`.
    pub fn command_line(&self) -> Vec<OsString> {
        let mut line = vec![self.jdk.program("java").into()];
        line.extend(self.options.iter().map(|option| match option {
            JvmOption::Plain(option) => option.clone(),
            JvmOption::Agent(options) => {
                let separator = if options.is_empty() { "" } else { "=" };
                format!("{}{}{separator}{options}", self.loading.flag(), self.loading.file().display()).into()
            }
        }));
        let class_path = env::join_paths(&self.class_path).expect("no colon in a path");
        line.extend(["-cp".into(), class_path, (&self.main_class).into()]);
        line.extend(self.args.iter().cloned());
        line
    }

    /// Runs to the end, which must be exit code 0.
    #[track_caller]
    pub fn run(self) -> Output {
        self.output().success()
    }

    /// Runs to the end, whatever the exit code.
    #[track_caller]
    pub fn output(self) -> Output {
        self.start().finish()
    }

    pub fn start(self) -> Process {
        self.into_cmd().start()
    }

    pub fn into_cmd(self) -> Cmd {
        let line = self.command_line();
        let folder = self.folder.unwrap_or_default();
        for (name, contents) in &self.files {
            folder.write(name, contents);
        }
        let cmd = Cmd::new(&line[0]).args(&line[1..]).in_folder(&folder).timeout(self.timeout);
        self.env.iter().fold(cmd, |cmd, (name, value)| cmd.env(name, value))
    }
}
