//! What the agent costs virtual threads when it is asked for nothing but metrics.

use sandweft_tests::{Cmd, Folder, Java, tools};

use crate::compare::{Contender, Figure, compare};
use crate::contenders::JDK;

pub fn run() {
    let folder = Folder::new();
    let include = JDK.program("java").canonicalize().expect("find the JDK").with_file_name("../include");
    let compile = Cmd::new("cc").args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o", "empty.so"]);
    let compile = compile.arg("-I").arg(include.join("linux")).arg("-I").arg(include);
    let (compiled, _) =
        compile.arg(tools::repository("tests/input/empty_agent.c")).in_folder(&folder).measure();
    assert!(compiled.status.success(), "{}", compiled.stderr);

    let program = Java::new("virtual.Million").on(JDK);
    let empty = program.clone().option(format!("-agentpath:{}", folder.join("empty.so").display()));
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
