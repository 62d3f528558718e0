//! How commands begin and end: `reset`, jobs, budgets, clients that die or stall, and the shell.

use std::os::unix::fs::PermissionsExt;

use sandweft_tests::{Java, Jdk, Process, Signal, Value, jdks, jdks_from, json};

use crate::watching::{discharge, during, patient};

const WATCH: [&str; 4] = ["watch", "clinic.Orders", "place", "params[0].id"];

fn wait_for_no_jobs(jvm: &mut Process) {
    jvm.wait_until("the commands to end", |jvm| jvm.results(&["jobs"])[0]["jobs"] == json!([]));
}

#[test]
fn the_weaving_comes_out_however_a_command_ends() {
    let mut jvm =
        Java::new("clinic.Patient").on(jdks_from(11)[0]).option("-Xlog:redefine+class+load:file=log").ready();
    // A command changes the class once to weave it, and once more to restore it.
    let changes = |jvm: &Process| jvm.folder().read("log").matches("name=clinic.Orders,").count();
    jvm.follow(&WATCH).stop(Signal::KILL);
    wait_for_no_jobs(&mut jvm);
    assert_eq!(changes(&jvm), 2);
    jvm.follow(&WATCH).stop(Signal::INT).success();
    assert_eq!(changes(&jvm), 4);

    let (watch, other) = (jvm.follow(&WATCH), jvm.follow(&["watch", "clinic.Order", "<init>"]));
    assert_eq!(jvm.command(&["reset", "*.Orders"]).run().stdout, "1 command ended, 1 class restored\n");
    assert!(watch.finish().success().stderr.contains("ended by `reset`") && changes(&jvm) == 6);
    jvm.command(&["stop"]).run();
    assert!(other.finish().success().stderr.contains("ended by `stop`"));
    jvm.wait_until("our threads to end", |jvm| jvm.agent_threads().is_empty());
}

#[test]
fn reflection_sees_no_change_and_profiling_keeps_its_count() {
    for jdk in jdks() {
        let mut jvm =
            Java::new("clinic.Patient").on(jdk).profile("durationProfiling=clinic.Orders.place").ready();
        let before = jvm.ask("reflect");
        let commands =
            [jvm.follow(&["watch", "clinic.Orders", "*"]), jvm.follow(&["trace", "clinic.Orders", "*"])];
        jvm.ask("place 1");
        assert_eq!(jvm.ask("reflect"), before);
        jvm.command(&["reset"]).run();
        assert_eq!(commands.map(|command| command.finish().success().json_lines().len()), [2, 1]);
        jvm.ask("place 1");
        assert_eq!(jvm.ask("reflect"), before);
        assert_eq!(jvm.finish().success().records().calls("clinic.Orders.place"), 3);
    }
}

#[test]
fn a_call_that_outlasts_stop_returns_normally_and_is_not_credited_to_the_next_watch() {
    for jdk in jdks() {
        let mut jvm = patient(jdk);
        let old = [
            jvm.follow(&["watch", "clinic.Orders", "await"]),
            jvm.follow(&["trace", "clinic.Orders", "await"]),
        ];
        jvm.ask("block");
        jvm.command(&["stop"]).run();
        old.into_iter().for_each(|command| assert_eq!(command.finish().success().stdout, ""));
        let run =
            during(&mut jvm, &["watch", "clinic.Orders", "await", "returnObj", "-n1"], &["release", "pass"]);
        assert_eq!(run.json_lines()[0]["value"], 8);
        assert!(jvm.finish().success().stdout.contains("unblocked 7\n"));
    }
}

#[test]
fn a_background_job_writes_to_a_file_until_it_is_full_or_killed_or_the_jvm_exits() {
    let mut jvm = patient(Jdk::default());
    let job = |jvm: &Process, more: &[&str]| {
        jvm.results(&[&WATCH, more].concat())[0]["jobs"][0]["jobId"].to_string()
    };
    let lines = |folder: &sandweft_tests::Folder, name| -> Vec<Value> {
        folder.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    jvm.command(&WATCH).args(["--background", "missing/out"]).output().refused("cannot write");
    let killed = job(&jvm, &["--background", "killed"]);
    job(&jvm, &["--background", "small", "--max-file", "300"]);
    job(&jvm, &["--background", "last"]);
    assert_eq!(jvm.command(&["jobs"]).run().stdout.matches("watch clinic.Orders place").count(), 3);
    jvm.ask("place 1");
    jvm.command(&["kill", &killed]).run();
    jvm.command(&["kill", &killed]).output().refused("there is no job");
    jvm.ask("place 2");
    jvm.wait_until("a full file", |jvm| jvm.folder().read("small").contains("--max-file"));
    jvm.send_line("exit");

    let folder = jvm.finish().success().folder;
    let told = |name| {
        lines(&folder, name)
            .iter()
            .map(|line| line.get("value").unwrap_or(&line["message"]).clone())
            .collect::<Value>()
    };
    assert_eq!(told("killed"), json!([1, "ended by `kill`"]));
    assert_eq!((told("small")[0].clone(), lines(&folder, "small").len()), (json!(1), 2));
    assert_eq!(told("last"), json!([1, 2, 99, "the JVM is exiting"]));
    assert_eq!(folder.join("last").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_command_that_costs_too_much_stops_itself() {
    let mut jvm = patient(Jdk::default());
    jvm.ask("load 0");
    let costly = [
        "watch",
        "clinic.Orders",
        "place",
        "params",
        "@java.lang.Thread@sleep(20) != null",
        "--budget",
        "0.1",
    ];
    jvm.command(&costly).output().refused("more than its budget");
    jvm.ask("release");
    discharge(jvm);
}

#[test]
fn a_client_that_stops_reading_costs_bounded_memory_and_learns_what_was_dropped() {
    let mut jvm = Java::new("clinic.Patient").option("-Xmx32m").ready();
    jvm.ask("flood 1");
    let mut watch = jvm.follow(&["watch", "clinic.Orders", "echo", "params[0]", "-n9999", "--budget", "100"]);
    let before = jvm.status_figure("VmRSS");
    watch.signal(Signal::STOP);
    jvm.ask("flood 500");
    assert!(jvm.status_figure("VmRSS") < before + 60_000);
    watch.signal(Signal::CONT);
    watch.wait_for_stderr("were dropped");
    let run = watch.stop(Signal::INT).success();
    let dropped: usize = run.log_with("were dropped").split(' ').nth(1).unwrap().parse().unwrap();
    assert_eq!(run.stdout.lines().count() + dropped, 500);
}

#[test]
fn a_running_watch_and_its_records_let_a_loader_go() {
    let mut jvm = patient(Jdk::default());
    let mut watch = jvm.follow(&["watch", "clinic.Plugin", "get", "{target, target.state, target.get()}"]);
    during(&mut jvm, &["tt", "-t", "clinic.Plugin", "get", "-n2"], &["plugin"]);
    watch.wait_until("both calls", |watch| watch.stdout().lines().count() == 2);
    assert_eq!(jvm.ask("unload"), "true");
}

#[test]
fn the_shell_runs_a_script_and_fails_if_a_command_did() {
    let mut jvm = patient(Jdk::default());
    let mut shell = jvm.command(&["shell", "--json"]).start();
    shell.send_line(
        "\u{feff}# find order 2\r\n\r\nwatch clinic.Orders place returnObj 'params[0].id > 1' -n 1\r",
    );
    shell.wait_for_stderr(" woven in ");
    jvm.ask("place 1");
    jvm.ask("place 2");
    shell.send_line(
        "complete clinic.Ord\ncomplete --of-class clinic.Orders p\ncomplete cli\nwatch clinic.Orders place",
    );
    shell.wait_until("the second watch", |shell| shell.stderr().matches(" woven in ").count() == 2);
    shell.signal(Signal::INT);
    shell.send_line("wacth\nstop\njobs");
    let results = shell.finish().refused("similar subcommands exist").json_lines();
    let told: Value =
        results.iter().map(|result| result.get("value").unwrap_or(&result["names"]).clone()).collect();
    assert_eq!(told, json!([40, ["clinic.Order", "clinic.Orders"], ["place"], ["clinic."]]));
    jvm.wait_until("our threads to end", |jvm| jvm.agent_threads().is_empty());
}

/// Starts an `ognl`, and waits until a thread of ours is in this method.
fn blocked(jvm: &mut Process, expression: &str, method: &str) -> Process {
    let command = jvm.command(&["ognl", expression]).start();
    jvm.wait_until(method, |jvm| {
        jvm.command(&["thread", "-n", "99", "-i", "1"]).run().stdout.contains(method)
    });
    command
}

#[test]
fn an_expression_that_waits_is_ended_by_ctrl_c_kill_stop_or_its_clients_death() {
    for jdk in jdks() {
        let mut jvm = patient(jdk);
        let waiting =
            |jvm: &mut Process| blocked(jvm, "@clinic.Patient@RELEASE.await()", "CountDownLatch.await");
        waiting(&mut jvm).stop(Signal::INT).success();
        blocked(&mut jvm, "@java.lang.Thread@currentThread().join()", "Thread.join")
            .stop(Signal::INT)
            .success();
        waiting(&mut jvm).stop(Signal::KILL);
        wait_for_no_jobs(&mut jvm);

        let killed = waiting(&mut jvm);
        jvm.command(&["kill", &jvm.results(&["jobs"])[0]["jobs"][0]["jobId"].to_string()]).run();
        assert!(killed.finish().success().stderr.contains("ended by `kill`"));

        let stopped = waiting(&mut jvm);
        jvm.command(&["stop"]).run();
        assert!(stopped.finish().success().stderr.contains("ended by `stop`"));
        jvm.wait_until("our threads to end", |jvm| jvm.agent_threads().is_empty());
        discharge(jvm);
    }
}

#[test]
fn a_call_that_an_interrupt_would_damage_is_left_alone_and_named() {
    let mut jvm = patient(Jdk::default());
    let commands = [
        ("@clinic.Stuck@read()", "Stuck.read", "in I/O"),
        ("@clinic.Stuck@joinThenWrite()", "CompletableFuture.join", "cannot be interrupted"),
        ("@clinic.Stuck$Slow@VALUE", "Slow.<clinit>", "initialises a class"),
    ]
    .map(|(expression, method, reason)| (blocked(&mut jvm, expression, method), reason));
    let stop = jvm.command(&["stop"]).output().refused("stopped all else");
    for (command, reason) in commands {
        command.finish().refused(reason);
        assert!(stop.stderr.contains(reason), "{stop:?}");
    }
    jvm.wait_until("all others to end", |jvm| jvm.agent_threads().len() == 3);

    assert_eq!(jvm.results(&["ognl", "@clinic.Stuck@release()"])[0]["value"], Value::Null);
    jvm.command(&["stop"]).run();
    jvm.wait_until("our threads to end", |jvm| jvm.agent_threads().is_empty());
    assert_eq!(jvm.results(&["ognl", "@clinic.Stuck@isWhole()"])[0]["value"], true);
    discharge(jvm);
}

#[test]
fn the_shell_filters_and_saves_results() {
    let mut jvm = patient(Jdk::default());
    jvm.ask("load 1000000");
    let mut shell = jvm.command(&["shell"]).start();
    shell.send_line(
        "version\nsc clinic.Order* | grep -v Orders\nsm clinic.Orders | grep -i -e 'NAP|PLACE' | grep -c .\n\
         watch clinic.Orders place returnObj -n 999999 | grep -m 1 -e '^ +90$'\n\
         sc clinic.Order > found\nsc clinic.Orders >> found\nognl 3 > 2\nsc * | wc\noptions unsafe true",
    );
    let run =
        shell.finish().refused("put an expression in quotes").refused("only `grep`").refused("no switch");
    assert_eq!(run.stdout, format!("sandweft {}\nclinic.Order\n2\n  90\n", env!("CARGO_PKG_VERSION")));
    assert_eq!(jvm.folder().read("found"), "clinic.Order\nclinic.Orders\n");
    assert_eq!(jvm.folder().list("."), ["found"]);
    wait_for_no_jobs(&mut jvm);
}
