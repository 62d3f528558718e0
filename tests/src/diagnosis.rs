//! Running diagnosis commands against a JVM that the test started.

use std::fs;

use serde_json::Value;

use crate::{Cmd, Java, Jdk, Loading, Output, Process, cli};

impl Java {
    /// Starts the program, and waits for it to print "ready".
    #[track_caller]
    pub fn ready(self) -> Process {
        let mut process = self.start();
        process.wait_for_line("ready");
        process
    }
}

impl Process {
    /// `sandweft COMMAND PID ARGUMENTS...` with this process's pid, in its folder.
    pub fn command(&self, words: &[&str]) -> Cmd {
        cli([words[0], &self.pid().to_string()]).args(&words[1..]).in_folder(self.folder())
    }

    /// Loads the agent with the attach API of the JDK that it runs on.
    #[track_caller]
    pub fn load_through_the_jdk(&self, jdk: Jdk, loading: Loading, options: &str) {
        let client = Java::new("clinic.LoadsAgent").on(jdk).arg(self.pid().to_string()).arg(loading.file());
        // JDK 8 keeps the API in a jar of its own.
        let tools =
            fs::canonicalize(jdk.program("javac")).expect("find the JDK").with_file_name("../lib/tools.jar");
        client.class_path([tools]).arg(options).run();
    }

    /// The results of a command that ends by itself and must succeed.
    #[track_caller]
    pub fn results(&self, words: &[&str]) -> Vec<Value> {
        self.command(words).arg("--json").run().json_lines()
    }

    /// Starts a command that weaves, with `--json`, and waits until it sees calls.
    #[track_caller]
    pub fn follow(&self, words: &[&str]) -> Process {
        let mut command = self.command(words).arg("--json").start();
        command.wait_for_stderr(" woven in ");
        command
    }

    /// Waits until this many commands are running in it.
    #[track_caller]
    pub fn wait_for_jobs(&mut self, count: usize) {
        let jobs = |jvm: &Self| jvm.results(&["jobs"])[0]["jobs"].as_array().map(Vec::len);
        self.wait_until(&format!("{count} jobs"), |jvm| jobs(jvm) == Some(count));
    }

    /// Sends a line to a program that answers with "done ANSWER", and gives the answer.
    #[track_caller]
    pub fn ask(&mut self, line: &str) -> String {
        self.send_line(line);
        self.wait_for_line("done ")["done ".len()..].into()
    }

    /// The names of the agent's threads in it, as the kernel has them.
    pub fn agent_threads(&self) -> Vec<String> {
        let tasks = fs::read_dir(format!("/proc/{}/task", self.pid())).expect("list the threads");
        let names = tasks.flatten().filter_map(|task| fs::read_to_string(task.path().join("comm")).ok());
        names.filter(|name| name.starts_with("sandweft")).collect()
    }

    /// A figure of `/proc/PID/status`, such as `Threads` or `VmRSS` (in kB).
    pub fn status_figure(&self, name: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).expect("read the status");
        let rest = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        rest.and_then(|rest| rest.split_whitespace().next()?.parse().ok()).expect("a figure of that name")
    }
}

impl Output {
    /// Stdout, all of which must be one JSON object a line.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        let object = |line| serde_json::from_str(line).ok().filter(Value::is_object).expect(line);
        self.stdout.lines().map(object).collect()
    }

    /// The program must have failed, and said this on stderr.
    #[track_caller]
    pub fn refused(self, reason: &str) -> Self {
        assert!(
            !self.status.success() && self.stderr.contains(reason),
            "expected a failure with {reason:?}: {self:?}"
        );
        self
    }
}
