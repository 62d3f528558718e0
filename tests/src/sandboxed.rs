//! A JVM with a third-party plugin beside the file reporter, which shows whether anything was disturbed.

use crate::{Folder, Java, Output, Process};

/// Runs `app.Serve` under `agent.yaml`, and counts the calls that the file reporter must show.
pub struct Sandboxed {
    pub process: Process,
    calls: u64,
}

impl Sandboxed {
    const METHOD: &str = "app.Serve.handle";

    /// The config file for a plugin `guest` in `guest.wasm`, with these further fields.
    pub fn config(fields: &str) -> String {
        format!("reporter: [file, guest]\nplugins:\n  guest: {{path: guest.wasm, {fields}}}\n")
    }

    pub fn java(folder: &Folder, config: &str) -> Java {
        let options = format!("configFile=agent.yaml,metricInterval=200,durationProfiling={}", Self::METHOD);
        Java::new("app.Serve").in_folder(folder).file("agent.yaml", config).profile(&options)
    }

    pub fn start(java: Java) -> Self {
        let mut process = java.start();
        process.wait_for_line("ready");
        let mut sandboxed = Self { process, calls: 0 };
        sandboxed.call();
        sandboxed
    }

    /// Makes one timed call, and waits until the file reporter has it.
    pub fn call(&mut self) {
        self.process.send_line("tea");
        self.calls += 1;
        self.process
            .wait_until("the call's record", |process| process.records().calls(Self::METHOD) == self.calls);
    }

    /// Waits for a line of the log, and then finishes.
    #[track_caller]
    pub fn expect(mut self, message: &str) -> Output {
        self.process.wait_for_stderr(message);
        self.finish()
    }

    /// Ends the program, and checks that neither it nor the file reporter was touched.
    #[track_caller]
    pub fn finish(mut self) -> Output {
        self.process.send_line("tea");
        let calls = self.calls + 1;
        let output = self.process.finish().success();
        assert_eq!(output.stdout, format!("ready\n{}", "tea\n".repeat(calls as usize)));
        assert_eq!(output.records().calls(Self::METHOD), calls);
        let status = output.records().last("AgentStatus");
        let file = &status["plugins"][0];
        assert!(status["final"] == true && file["dropped"] == 0 && file["restarts"] == 0, "{status}");
        output
    }
}
