//! What attaching and watching cost, beside Arthas.

use std::fs;

use sandweft_tests::{Java, free_port, tools};

use crate::compare::{Contender, Figure, compare};
use crate::contenders::{JDK, workload};

const WATCH: [&str; 3] = ["workload.CallCost", "target", "params[0]"];

/// The workload fails unless its tool prints the result of a call for which the condition is true.
fn both(program: &Java, condition: &str) -> [Contender; 2] {
    let sandweft = program.clone().arg(tools::dist("bin/sandweft")).args(["watch", "PID"]).args(WATCH);
    // A loop of nothing but watched calls is just what the budget is there to stop.
    let sandweft = sandweft.args([condition, "-n", "1", "--budget", "100"]);

    // Arthas asks its makers' server for the latest version. With this file, no such name resolves.
    let host = fs::read_to_string("/proc/sys/kernel/hostname").expect("read the host's name");
    let private = ["-Djdk.net.hosts.file=hosts", "-Duser.home=."];
    let home = tools::install("arthas");
    let arthas = program.clone().file("hosts", format!("127.0.0.1 localhost {host}")).options(private);
    let arthas = arthas.arg(JDK.program("java")).args(private).arg("-jar").arg(home.join("arthas-boot.jar"));
    let arthas =
        arthas.arg("--arthas-home").arg(home).args(["--target-ip", "127.0.0.1", "--http-port", "-1"]);
    let command = format!("watch {} '{condition}' -n 1", WATCH.join(" "));
    let arthas = arthas.args(["--telnet-port", &free_port().to_string(), "-c", &command, "PID"]);

    [("Sandweft", sandweft), ("Arthas", arthas)]
        .map(|(name, program)| Contender::new(name, program, |_| "saw the call".into()))
}

pub fn attach() {
    let program = workload("Watched").option("-XX:+UseSerialGC").arg("attach");
    let figures = [
        Figure {
            title: "From a cold attach to the first watch result",
            unit: "ms",
            read: |run| run.output.result("first_result_ms"),
        },
        Figure { title: "Live Java heap after that", unit: "KiB", read: |run| run.output.result("heap_kb") },
    ];
    compare(program.clone(), both(&program, "params[1] == 42"), 5, &figures);
}

pub fn false_condition() {
    let program = workload("Watched").arg("calls");
    for condition in ["params[1] == 42", "returnObj == 1320", r#"params[0].startsWith("/seen")"#] {
        let title = format!("Watched call for which {condition} is false");
        let figure = Figure { title: &title, unit: "ns", read: |run| run.output.result("ns_per_call") };
        compare(program.clone(), both(&program, condition), 3, &[figure]);
    }
}
