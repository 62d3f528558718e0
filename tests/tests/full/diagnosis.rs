//! Live diagnosis at length: many rounds, many threads, other agents, a terminal and Tomcat.

use std::fs;

use sandweft_tests::{Cmd, Folder, Java, Jdk, Process, Value, jdks, jdks_from, json, tools};

/// The option that loads a class of the class path as a Java agent that may retransform.
fn java_agent(folder: &Folder, class: &str) -> String {
    folder.write("manifest", format!("Premain-Class: {class}\nCan-Retransform-Classes: true\n"));
    Cmd::new(Jdk(17).program("jar")).args(["cfm", "agent.jar", "manifest"]).in_folder(folder).run();
    format!("-javaagent:{}", folder.join("agent.jar").display())
}

/// A JVM whose own threads and heap do not grow.
fn steady(jdk: Jdk) -> Java {
    let flags = ["-XX:+UseSerialGC", "-Xms16m", "-Xmx16m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1"];
    Java::new("clinic.Patient").on(jdk).options(flags).option("-XX:CICompilerCount=1")
}

fn oldest_and_newest() -> Vec<Jdk> {
    let mut ends = vec![jdks().into_iter().min().unwrap(), Jdk::default()];
    ends.dedup();
    ends
}

/// `Thread` is a large class with frames on the stack. The JVM frees its old versions only when it unloads
/// classes, so that is done now and then, and what remains is held against retransformations that change nothing.
#[test]
fn two_hundred_rounds_of_attach_watch_and_stop_leave_nothing_behind() {
    let agent = Folder::new();
    let option = java_agent(&agent, "clinic.Retransformer");
    for jdk in jdks() {
        let growth = |round: &dyn Fn(&mut Process)| {
            let mut jvm = steady(jdk).option(&option).ready();
            jvm.ask("load 2000000");
            let mut after = |rounds| {
                for count in 1..=rounds {
                    round(&mut jvm);
                    if count % 10 == 0 {
                        jvm.ask("memory");
                    }
                }
                jvm.wait_until("our threads to end", |jvm| jvm.agent_threads().is_empty());
                let heap = jvm.ask("memory").parse::<u64>().unwrap() / 1024;
                let descriptors = fs::read_dir(format!("/proc/{}/fd", jvm.pid())).unwrap().count() as u64;
                [jvm.status_figure("Threads"), descriptors, jvm.status_figure("RssAnon"), heap]
            };
            let (warm, end) = (after(30), after(200));
            jvm.ask("release");
            jvm.finish().success();
            std::array::from_fn::<_, 4, _>(|figure| end[figure] as i64 - warm[figure] as i64)
        };
        let untouched = growth(&|jvm| (0..2).for_each(|_| drop(jvm.ask("retransform java.lang.Thread"))));
        let watched = growth(&|jvm| {
            let results = jvm.results(&[
                "watch",
                "java.lang.Thread",
                "getPriority",
                "{target, returnObj}",
                "target.name == 'worker'",
                "-n1",
            ]);
            assert_eq!(results[0]["value"][1], 5);
            jvm.command(&["stop"]).run();
        });
        println!(
            "{jdk:?}: threads, descriptors, resident kB, heap kB grew by {watched:?}, against {untouched:?}"
        );
        let [threads, descriptors, resident, heap] = watched;
        // The JVM opens a file of its own now and then.
        assert!(threads <= 0 && descriptors <= 2);
        assert!(resident < untouched[2].max(0) + 2000 && heap < 300);
    }
}

#[test]
fn tracing_grows_metaspace_no_more_than_retransforming_does() {
    let agent = Folder::new();
    let option = java_agent(&agent, "clinic.Retransformer");
    for jdk in oldest_and_newest() {
        let growth = |cycle: &dyn Fn(&mut Process)| {
            let mut jvm = steady(jdk).options([&option, "-XX:MaxMetaspaceSize=64m"]).ready();
            // Old versions of a class are freed by collections, so one follows every few cycles.
            let mut used = (0..42).map(|_| {
                (0..5).for_each(|_| cycle(&mut jvm));
                jvm.ask("memory Metaspace").parse::<i64>().unwrap()
            });
            let warm = used.nth(1).unwrap();
            used.reduce(|_, later| later).unwrap() - warm
        };
        let untouched = growth(&|jvm| {
            ["retransform clinic.Orders", "place 1", "retransform clinic.Orders"]
                .iter()
                .for_each(|line| drop(jvm.ask(line)))
        });
        let traced = growth(&|jvm| {
            let trace = jvm.follow(&["trace", "clinic.Orders", "*"]);
            jvm.ask("place 1");
            jvm.command(&["reset"]).run();
            assert_eq!(trace.finish().success().json_lines().len(), 1);
        });
        println!("{jdk:?}: metaspace grew by {traced} bytes, against {untouched}");
        // Which old versions the last collection has freed varies by a few.
        assert!(traced < untouched.max(0) + 40_000);
    }
}

#[test]
fn a_watch_that_is_left_on_keeps_heap_and_resident_memory_flat() {
    let mut jvm = steady(Jdk::default()).ready();
    jvm.ask("load 50000");
    let watch =
        ["watch", "clinic.Orders", "place", "{params, target}", "-x3", "-n9999999", "--budget", "100"];
    jvm.command(&watch).args(["--background", "results", "--max-file", "1gb"]).run();
    let mut after = |megabytes: u64| {
        jvm.wait_until("results", |jvm| {
            jvm.folder().join("results").metadata().unwrap().len() > megabytes << 20
        });
        (jvm.ask("memory").parse::<u64>().unwrap() / 1024, jvm.status_figure("RssAnon"))
    };
    // About 3,000 results fill a megabyte.
    let (_, warm, end) = (after(1), after(2), after(12));
    assert!(end.0 < warm.0 + 200 && end.1 < warm.1 + 3000, "heap and resident kB: {warm:?} -> {end:?}");
}

#[test]
fn stacks_and_lock_samples_taken_amid_mounts_hang_nothing() {
    for jdk in jdks_from(21) {
        let java = Java::new("virtual.Restless").on(jdk).option("-Djdk.virtualThreadScheduler.parallelism=2");
        let mut jvm = java.profile("lockThreshold=1us,allocInterval=16kb").ready();
        jvm.ask("300000");
        let stacks =
            jvm.results(&["stack", "java.lang.Thread", "isInterrupted", "-n2000", "--budget", "100"]);
        assert_eq!(stacks.len(), 2000);
        jvm.ask("1000");
        jvm.finish().success();
    }
}

#[test]
fn each_virtual_thread_gets_a_tree_of_its_own_calls() {
    for jdk in jdks_from(21) {
        let mut jvm =
            Java::new("virtual.Named").on(jdk).option("-Djdk.virtualThreadScheduler.parallelism=2").ready();
        let trace = jvm.follow(&[
            "trace",
            "virtual.Named",
            "outer",
            "--depth",
            "2",
            "--skipJDKMethod",
            "false",
            "-n10000",
            "--budget",
            "100",
        ]);
        jvm.ask("go");
        let trees = trace.finish().success().json_lines();
        let mut threads: Vec<_> = trees.iter().map(|tree| tree["threadId"].as_u64()).collect();
        threads.sort();
        threads.dedup();
        assert_eq!(threads.len(), 10_000);
        for tree in &trees {
            let inner = &tree["children"][0];
            let times = [&inner["times"], &inner["children"][0]["times"]].map(Value::to_string);
            assert!(times.iter().all(|times| *times == tree["threadName"]), "{tree}");
        }
        jvm.finish().success();
    }
}

#[test]
fn another_agents_changes_survive_a_watch_and_its_reset() {
    let agent = Folder::new();
    let option = java_agent(&agent, "neighbour.Agent");
    for jdk in jdks() {
        for (retransforms, are_we_first) in [(true, false), (false, false), (true, true), (false, true)] {
            let java = Java::new("neighbour.Target").on(jdk).arg("pause");
            let java = if are_we_first { java.agent("@control") } else { java };
            let mut jvm = java.option(format!("{option}={retransforms}")).ready();
            let watch = jvm.follow(&["watch", "neighbour.Target", "work", "params[0]"]);
            jvm.send_line("");
            jvm.wait_for_line("ready");
            jvm.command(&["reset"]).run();
            assert_eq!(watch.finish().success().json_lines()[0]["value"], 1);
            assert_eq!(jvm.finish().success().result("calls"), 2.0);
        }
    }
}

#[test]
fn the_shell_completes_and_remembers_on_a_terminal() {
    let mut jvm = Java::new("clinic.Patient").ready();
    let home = Folder::new();
    let shell = format!("'{}' shell {}", tools::dist("bin/sandweft").display(), jvm.pid());
    let open = || {
        let terminal = Cmd::new("script").args(["-qec", &shell, "/dev/null"]).env("TERM", "xterm");
        let mut terminal = terminal.env("XDG_STATE_HOME", home.path()).start();
        terminal.wait_until("the prompt", |terminal| terminal.stdout().contains("> "));
        terminal
    };
    // Typed with tabs, then called back with the up arrow.
    for keys in ["wat\tclin\tOrders\tpl\treturnObj -n1", "\x1b[A"] {
        let mut terminal = open();
        terminal.send_line(keys);
        terminal.wait_for_line("1 method of 1 class woven");
        jvm.ask("place 4");
        terminal.wait_for_line("  80");
        terminal.send_line("quit");
        terminal.finish().success();
    }
    assert!(home.read("sandweft/history").contains("\nwatch clinic.Orders place returnObj -n1\n"));
}

/// The steps of docs/diagnosis.md.
#[test]
fn a_slow_request_in_tomcat_is_traced_to_its_cause() {
    let mut jvm = Java::new("checkout.Server").ready();
    let servlet = ["checkout.CheckoutServlet", "doGet"];
    let period = &jvm.results(&[&["monitor"], &servlet[..], &["-c", "5", "-n1"]].concat())[0]["methods"][0];
    assert!(
        period["p50"].as_f64() < period["p99"].as_f64() && period["max"].as_f64() >= Some(360.0),
        "{period}"
    );

    // On a busy machine any request may be slow, but only the faulty one is slow in this way.
    let slow = r#"#cost > 100 && params[0].getParameter("currency") == "eur""#;
    let mut node =
        jvm.results(&[&["trace"], &servlet[..], &[slow, "--depth", "3", "-n1"]].concat()).remove(0);
    let mut path = Vec::new();
    while let Some(costliest) = node["children"]
        .as_array()
        .unwrap()
        .iter()
        .max_by_key(|child| child["cost"].as_f64().map(f64::to_bits))
    {
        path.push(costliest["methodName"].clone());
        node = costliest.clone();
    }
    assert_eq!(path, ["total", "convert", "askBank"]);

    let seen = jvm.results(&["watch", "checkout.Rates", "askBank", "params[0]", "-n1"]);
    assert_eq!(seen[0]["value"], json!("eur"));
    let frames = jvm.results(&["stack", "checkout.Rates", "askBank", "-n1"])[0]["stackTrace"].to_string();
    assert!(frames.contains("org.apache.catalina.connector.CoyoteAdapter"));
    jvm.command(&["stop"]).run();
    jvm.wait_until("our threads to end", |jvm| jvm.agent_threads().is_empty());
    assert_eq!(jvm.finish().success().stdout, "ready\n");
}

#[test]
fn awkward_classes_that_are_loaded_already_are_woven_or_named() {
    let awkward = ["DropsThis", "OverwritesSlots", "LeavesOperands", "MentionsAbsent", "Subroutine", "Large"];
    let names = awkward.map(String::from).into_iter().chain((0..194).map(|index| format!("Plain{index}")));
    let names: Vec<_> =
        names.chain(["Largest", "FullPool", "FarBranch", "AlmostHuge"].map(String::from)).collect();
    for jdk in jdks() {
        let mut jvm =
            Java::new("shapes.Shapes").on(jdk).options(["-Xverify:all", "-Dagain=true"]).args(&names).ready();
        jvm.command(&["attach", "reporter=file,outputDir=records,durationProfiling=made.*"]).run();
        let commands = ["watch", "trace"]
            .map(|command| jvm.follow(&[command, "made.*", "run", "-m300", "-n200", "--budget", "100"]));
        jvm.send_line("");
        for command in commands.map(|command| command.finish().success()) {
            assert_eq!(command.json_lines().len(), 200);
            assert!(command.log_with("made.Largest.run is not woven").contains("65"));
            assert!(command.log_with("made.FullPool").contains("constant"));
            assert!(command.log_with("made.FarBranch.run is not woven").contains("32"));
            assert!(command.log_with("made.AlmostHuge.run is not woven").contains("8"));
        }
        let run = jvm.finish().success();
        let (before, after) = run.stdout.split_once("ready\n").unwrap();
        assert_eq!((before, run.records().calls_by_method().len()), (after, 200));
    }
}

#[test]
fn commands_cope_with_thousands_of_classes_loggers_and_hundreds_of_threads() {
    let mut jvm = Java::new("clinic.Crowded").ready();
    let lines =
        |jvm: &Process, words: &[&str], text: &str| jvm.command(words).run().stdout.matches(text).count();
    assert_eq!(lines(&jvm, &["sc", "*$Base*"], "Crowded$Leaf"), 6000);
    assert_eq!(lines(&jvm, &["thread", "-b"], "blocks 500 threads"), 1);
    assert_eq!(lines(&jvm, &["thread", "-n", "999"], "held by \"main\""), 500);
    assert_eq!(lines(&jvm, &["thread", "--all"], "sandweft-control"), 1);
    assert_eq!(lines(&jvm, &["logger", "--name", "crowd", "--level", "debug"], "FINE  "), 24_000);
    let lowered = jvm.command(&["logger", "--name", "ROOT", "--level", "debug"]).run();
    let advice = lowered.log_with("ConsoleHandler still drops").to_string();
    jvm.command(&["ognl", advice.split('\'').nth(1).unwrap()]).run();
    assert_eq!(jvm.command(&["logger", "--name", "ROOT", "--level", "debug"]).run().stderr, "");

    let others = r".*Leaf(?!00001).*";
    let watch =
        ["watch", "-E", r".*\$Base\d+", "getAsInt", "returnObj", "-n1", "--exclude-class-pattern", others];
    let watch = jvm.follow(&watch);
    jvm.ask("");
    assert_eq!(watch.finish().success().json_lines()[0]["value"], 7);
}
