//! Running programs: to the end, or in the background while the test talks to them.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use crate::wait::poll;
use crate::{Folder, PATIENCE, Records, Usage, tools};

/// The `sandweft` command.
pub fn cli(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Cmd {
    Cmd::new(tools::dist("bin/sandweft")).args(args)
}

/// A program to run, by default in a new empty folder.
pub struct Cmd {
    command: Command,
    folder: Folder,
    timeout: Duration,
    is_quiet: bool,
}

impl Cmd {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        // These would add options to every JVM, and a line to its stderr.
        for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            command.env_remove(variable);
        }
        command.env("XDG_CACHE_HOME", tools::repository("target/test-cache"));
        Self { command, folder: Folder::new(), timeout: PATIENCE, is_quiet: false }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn in_folder(mut self, folder: &Folder) -> Self {
        self.folder = folder.clone();
        self
    }

    /// Replaces [`PATIENCE`] as the limit of each wait on the process.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Prints nothing when it ends. Outside a test there is no runner to hide that.
    pub fn quiet(mut self) -> Self {
        self.is_quiet = true;
        self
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

    pub fn start(mut self) -> Process {
        let (child, [stdout, stderr]) = self.spawn();
        Process { child, cmd: self, stdout, stderr, lines_read: 0 }
    }

    /// Runs to the end, with no time-out and no polling, and says what that took.
    pub fn measure(mut self) -> (Output, Usage) {
        let start = Instant::now();
        let (child, files) = self.spawn();
        let (status, usage) = Usage::wait(child, start);
        let [stdout, stderr] = files.map(|file| text_of(&file));
        (Output { status, stdout, stderr, folder: self.folder }, usage)
    }

    /// The child, with the files of its stdout and stderr.
    fn spawn(&mut self) -> (Child, [NamedTempFile; 2]) {
        stop_ignoring_the_keyboard();
        // Files, unlike pipes, never fill up and need no thread to drain them.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("create a file for output"));
        let [to_stdout, to_stderr] = [&stdout, &stderr].map(|file| file.reopen().expect("open it again"));
        self.command
            .current_dir(self.folder.path())
            .stdin(Stdio::piped())
            .stdout(to_stdout)
            .stderr(to_stderr);
        let child = self.command.spawn().unwrap_or_else(|error| panic!("start {:?}: {error}", self.command));
        (child, [stdout, stderr])
    }
}

/// A shell's background job ignores SIGINT and SIGQUIT, and so would every program that the tests start.
#[allow(unsafe_code, reason = "signal actions have no safe interface")]
fn stop_ignoring_the_keyboard() {
    for signal in [libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: the tests install no handlers, so this replaces none.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

/// A running program. Dropping it ends the program.
pub struct Process {
    child: Child,
    cmd: Cmd,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    lines_read: usize,
}

impl Process {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn folder(&self) -> &Folder {
        &self.cmd.folder
    }

    /// All that it has printed so far.
    pub fn stdout(&self) -> String {
        text_of(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        text_of(&self.stderr)
    }

    /// What [`Java::profile`](crate::Java::profile) has written so far.
    pub fn records(&self) -> Records {
        Records::in_folder(self.folder(), Records::OUTPUT_DIR)
    }

    pub fn send_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().expect("stdin is open"), "{line}").expect("write to stdin");
    }

    /// The next line of stdout.
    #[track_caller]
    pub fn read_line(&mut self) -> String {
        self.wait_for_line("")
    }

    /// Skips to the next line of stdout that contains `text`, and gives it.
    #[track_caller]
    pub fn wait_for_line(&mut self, text: &str) -> String {
        let (index, line) = self.wait_for(&format!("{text:?} on stdout"), |process| {
            let stdout = process.stdout();
            let whole_lines = stdout.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
            let found =
                whole_lines.enumerate().skip(process.lines_read).find(|(_, line)| line.contains(text));
            found.map(|(index, line)| (index, line.to_owned()))
        });
        self.lines_read = index + 1;
        line
    }

    #[track_caller]
    pub fn wait_for_stderr(&mut self, text: &str) {
        self.wait_until(&format!("{text:?} on stderr"), |process| process.stderr().contains(text));
    }

    /// Like [`wait_until`](crate::wait_until), but fails at once if the program ends first.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        self.wait_for(what, |process| holds(process).then_some(()));
    }

    #[track_caller]
    pub fn wait_for<T>(&mut self, what: &str, mut ask: impl FnMut(&Self) -> Option<T>) -> T {
        let outcome = poll(self.cmd.timeout, || {
            let ended = self.status();
            ask(self).map(Ok).or(ended.map(Err))
        });
        match outcome {
            Some(Ok(answer)) => answer,
            Some(Err(status)) => panic!("the program ended ({status}) before {what}"),
            None => panic!("gave up waiting for {what}"),
        }
    }

    pub fn is_running(&mut self) -> bool {
        self.status().is_none()
    }

    pub fn signal(&mut self, signal: Signal) {
        // Once the child is reaped, its pid may be someone else's.
        if self.is_running() {
            kill_process(Pid::from_child(&self.child), signal).expect("signal the child");
        }
    }

    /// Signals the program and waits for its end, leaving stdin open so that only the signal can end it.
    #[track_caller]
    pub fn stop(mut self, signal: Signal) -> Output {
        self.signal(signal);
        self.wait()
    }

    /// Closes stdin and waits for the end.
    #[track_caller]
    pub fn finish(mut self) -> Output {
        self.child.stdin = None;
        self.wait()
    }

    #[track_caller]
    fn wait(mut self) -> Output {
        let status = poll(self.cmd.timeout, || self.status()).expect("the program should have ended by now");
        Output { status, stdout: self.stdout(), stderr: self.stderr(), folder: self.folder().clone() }
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("ask after the child")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SIGTERM first, so that a launcher can take its own children with it.
        self.signal(Signal::TERM);
        if poll(Duration::from_secs(5), || self.status()).is_none() {
            self.signal(Signal::KILL);
        }
        let status = self.child.wait().expect("reap the child");
        if self.cmd.is_quiet {
            return;
        }
        // The test runner shows this only if the test fails.
        println!("$ {:?}\n{status}", self.cmd.command);
        for (name, text) in [("stdout", self.stdout()), ("stderr", self.stderr())] {
            text.lines().take(60).for_each(|line| println!("{name}| {line:.400}"));
        }
    }
}

fn text_of(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file.path()).expect("read the output")).into_owned()
}

/// What a program left behind.
#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// Its working folder.
    pub folder: Folder,
}

impl Output {
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.status.success(), "the program failed ({})", self.status);
        self
    }

    /// What [`Java::profile`](crate::Java::profile) wrote.
    pub fn records(&self) -> Records {
        Records::in_folder(&self.folder, Records::OUTPUT_DIR)
    }

    /// Sandweft's own lines on stderr.
    pub fn logs(&self) -> Vec<&str> {
        self.stderr.lines().filter(|line| line.starts_with("sandweft: ")).collect()
    }

    /// The one log line that contains `text`.
    #[track_caller]
    pub fn log_with(&self, text: &str) -> &str {
        let lines: Vec<_> = self.logs().into_iter().filter(|line| line.contains(text)).collect();
        assert!(lines.len() == 1, "expected one log line with {text:?}, found {}", lines.len());
        lines[0]
    }

    /// The number after `name=` on stdout, as the workloads print their results.
    #[track_caller]
    pub fn result(&self, name: &str) -> f64 {
        let value =
            self.stdout.split_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
        let Some(Ok(number)) = value.map(str::parse) else { panic!("no {name}=NUMBER in {:?}", self.stdout) };
        number
    }
}
