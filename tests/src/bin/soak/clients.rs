//! Diagnosis commands that attach, and mostly die.

use std::time::Duration;

use sandweft_tests::{Output, Signal, wait_until};

use crate::run::Run;

/// These run until they are ended. No word of a command has a space in it.
const FOLLOWING: [&str; 9] = [
    "watch shop.Tariff applyAsLong {params,target,returnObj} -n 1000000 --budget 100",
    "trace shop.Shop doGet --depth 2 -n 1000000 --budget 100",
    "stack shop.Churn errand -n 1000000 --budget 100",
    "monitor shop.Soak quote -c 1 --budget 100",
    "tt -t shop.Soak quote -n 1000000 --budget 100",
    "watch shop.Shop doGet params[0].getPathInfo() -b -n 1000000 --budget 100",
    "trace shop.Churn errand -n 1000000 --budget 100",
    "profiler -d 600 -o flame.html",
    "dashboard -i 500",
];
/// These end by themselves.
const INSPECTING: [&str; 9] = [
    "thread -n 3",
    "tt --delete-all",
    "sc shop.Tariff -d",
    "vmtool --className shop.Churn --express instances[0].rounds",
    "classloader -l",
    "dump shop.Soak -d dumps",
    "ognl @shop.Shop@POOL.getHikariPoolMXBean().getTotalConnections()",
    "thread -b",
    "memory",
];

pub fn come_and_go(run: &Run) -> u64 {
    let command = |line: &str| run.jvm.command(&line.split(' ').collect::<Vec<_>>()).quiet();
    let succeeded = |line: &str, output: Output| {
        assert!(output.status.success(), "`{line}` failed ({}): {}", output.status, output.stderr);
        output
    };
    let rest = (run.plan.length / 40).min(Duration::from_secs(3));
    let (mut random, mut clients) = (fastrand::Rng::with_seed(1), 0);
    for (following, inspecting) in FOLLOWING.into_iter().zip(INSPECTING).cycle() {
        if !run.after(rest) {
            break;
        }
        let mut follower = command(following).start();
        // Some die before their weaving is done.
        run.after(if random.u8(0..4) == 0 { Duration::from_millis(random.u64(0..200)) } else { rest });
        if random.u8(0..4) == 0 {
            follower.signal(Signal::STOP);
        }
        succeeded(inspecting, command(inspecting).output());
        assert!(follower.is_running(), "`{following}` ended by itself: {}", follower.stderr());
        follower.stop(Signal::KILL);
        clients += 2;
    }
    wait_until("the end of the dead clients' jobs", || {
        succeeded("jobs", command("jobs --json").output()).json_lines()[0]["jobs"]
            == sandweft_tests::json!([])
    });
    clients
}
