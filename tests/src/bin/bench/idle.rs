//! What the agent costs virtual threads when it is asked for nothing but metrics.

use sandweft_tests::{Folder, Java, tools};

use crate::compare::{Contender, Figure, compare};
use crate::contenders::JDK;

pub fn run() {
    let folder = Folder::new();
    let program = Java::new("virtual.Million").on(JDK);
    let empty = program.clone().option(tools::c_agent("empty_agent", &folder));
    let contenders = [
        Contender::new("Sandweft", program.clone().profile(""), |output| {
            assert_eq!(output.records().last("AgentStatus")["final"], true);
            "ran to the end".into()
        }),
        // The JVM does not start if an agent fails to load.
        Contender::new("empty agent", empty, |_| "loaded".into()),
    ];
    let title = "A million short virtual threads, agent idle";
    compare(program, contenders, 5, &[Figure { title, unit: "ms", read: |run| run.output.result("ms") }]);
}
