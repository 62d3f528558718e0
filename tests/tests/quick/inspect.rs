//! The commands that look at a live JVM, or change one thing in it.

use std::fs;

use sandweft_tests::tools::{install, repository};
use sandweft_tests::{Cmd, Java, Jdk, Process, Value, jdks, json};

fn exhibit(jdk: Jdk) -> Process {
    Java::new("exhibit.Exhibit")
        .on(jdk)
        .options(["-Xmx64m", "-Xcheck:jni", "-Ddb.password=hunter2"])
        .class_path([install("jars/decompilers").join("cfr.jar")])
        .env("WARD", "7")
        .ready()
}

#[track_caller]
fn field(jvm: &Process, words: &[&str], name: &str) -> Value {
    jvm.results(words)[0][name].take()
}

#[track_caller]
fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    let found = list.as_array().expect("a list").iter().find(|item| item[key] == name);
    found.unwrap_or_else(|| panic!("no {name} in {list}"))
}

#[track_caller]
fn assert_shows(jvm: &Process, words: &[&str], parts: &[&str]) {
    let text = jvm.command(words).run().stdout;
    assert!(parts.iter().all(|part| text.contains(part)), "{words:?} should show {parts:?}:\n{text}");
}

/// Also that -Xcheck:jni had nothing to say.
#[track_caller]
fn assert_undisturbed(jvm: &Process) {
    assert!(!jvm.stdout().contains("WARNING"), "{}", jvm.stdout());
}

#[test]
fn thread_finds_the_busy_the_blockers_and_the_deadlocked() {
    for jdk in jdks() {
        let mut jvm = exhibit(jdk);
        let blockers = field(&jvm, &["thread", "-b", "-i", "1"], "threads");
        assert_eq!(blockers.as_array().unwrap().len(), 3);
        let left = &named(&blockers, "name", "left-first")["detail"];
        assert_eq!((&left["deadlocked"], &left["lockOwnerName"]), (&json!(true), &json!("right-first")));
        assert_eq!(named(&blockers, "name", "main")["detail"]["blocks"][0][1], 3);

        let id = named(&blockers, "name", "left-first")["id"].to_string();
        let stack = [
            "BLOCKED on java.lang.Object@",
            "holds java.lang.Object@",
            "at ",
            "exhibit.Exhibit.cross(Exhibit.java:",
        ];
        assert_shows(&jvm, &["thread", &id, "--lockedMonitors", "-i", "1"], &stack);
        assert_shows(&jvm, &["thread", "--state", "blocked", "-i", "1"], &["2 BLOCKED", "right-first"]);
        jvm.command(&["thread", "99999", "-i", "1"]).output().refused("there is no thread 99999");

        jvm.ask("spin");
        let busiest = field(&jvm, &["thread", "-n", "3"], "threads");
        jvm.ask("rest");
        assert!(named(&busiest, "name", "spinner")["cpuPercent"].as_f64().unwrap() > 1.0);

        let all = field(&jvm, &["thread", "--all", "-i", "1"], "threads");
        assert_eq!(named(&all, "name", "VM Thread")["id"], -1);
        let sleeper = named(&all, "name", "sleeper")["id"].to_string();
        jvm.command(&["vmtool", "--action", "interruptThread", "-t", &sleeper]).run();
        jvm.wait_for_line("interrupted");
        assert_undisturbed(&jvm);
    }
}

#[test]
fn the_jvm_tells_of_itself() {
    for jdk in jdks() {
        let jvm = exhibit(jdk);
        assert_shows(&jvm, &["jvm"], &["-Xmx64m", "-Ddb.password=***", "deadlocked threads", "uptime"]);
        assert_shows(&jvm, &["dashboard", "-i", "50", "-n", "2"], &["left-first", "Metaspace", "processors"]);
        let pools = field(&jvm, &["memory"], "pools");
        assert!((50 << 20..=64 << 20).contains(&named(&pools, "name", "heap")["max"].as_i64().unwrap()));
        assert_eq!(field(&jvm, &["sysenv", "WARD"], "env"), json!({"WARD": "7"}));

        let collections = || {
            field(&jvm, &["memory"], "collectors")
                .as_array()
                .unwrap()
                .iter()
                .map(|gc| gc["count"].as_i64().unwrap())
                .sum::<i64>()
        };
        let before = collections();
        jvm.command(&["vmtool", "--action", "forceGc"]).run();
        assert!(collections() > before);

        let classes = field(&jvm, &["vmtool", "--action", "heapAnalyze", "--classNum", "5000"], "classes");
        assert_eq!(named(&classes, "className", "exhibit.Basket$Gift")["instances"], 1);
        assert!(named(&classes, "className", "byte[]")["bytes"].as_u64() > Some(1000));

        jvm.command(&["heapdump", "--live", "heap.hprof"]).run();
        assert!(fs::read(jvm.folder().join("heap.hprof")).unwrap().starts_with(b"JAVA PROFILE"));
        jvm.command(&["heapdump", "heap.hprof"]).output().refused("exists");
        assert_undisturbed(&jvm);

        // Last, because JDK 11's own listing of its flags upsets -Xcheck:jni.
        jvm.command(&["vmoption", "HeapDumpOnOutOfMemoryError", "true"]).run();
        let flags = field(&jvm, &["vmoption"], "options");
        assert_eq!(named(&flags, "name", "HeapDumpOnOutOfMemoryError")["value"], "true");
        jvm.command(&["vmoption", "MaxHeapSize", "1"]).output().refused("not writeable");
    }
}

#[test]
fn classes_loaders_and_objects_are_found() {
    for jdk in jdks() {
        let jvm = exhibit(jdk);
        assert_eq!(
            jvm.command(&["sc", "exhibit.Basket$Item"]).run().stdout,
            "exhibit.Basket$Gift\nexhibit.Basket$Item\n"
        );
        assert_shows(
            &jvm,
            &["sc", "-d", "*Gift"],
            &["java.lang.Deprecated", "exhibit.Basket$Item > java.lang.Object", "file:"],
        );
        assert_shows(&jvm, &["sc", "-f", "exhibit.Exhibit"], &["static final int LIMIT = 42"]);
        assert_shows(
            &jvm,
            &["sm", "-d", "exhibit.Basket", "pick"],
            &["pick(J)", "public java.lang.String exhibit.Basket.pick(long)"],
        );
        jvm.command(&["sc", "Basket"]).output().refused("did you mean `exhibit.Basket`");

        let hash = field(&jvm, &["sc", "exhibit.Greeter"], "classes")[0]["loaderHash"].take();
        let hash = hash.as_str().unwrap();
        assert_shows(&jvm, &["classloader"], &["BootstrapClassLoader", "java.net.URLClassLoader"]);
        assert_shows(
            &jvm,
            &["classloader", "-t"],
            &[&format!("\n  java.net.URLClassLoader@{hash} (1 classes)")],
        );
        assert_shows(&jvm, &["classloader", "-c", hash], &["file:", "exhibit"]);
        assert_shows(
            &jvm,
            &["classloader", "-c", hash, "-r", "exhibit/Basket.class"],
            &["exhibit/Basket.class"],
        );
        let origins = field(&jvm, &["classloader", "--url-classes", "-c", hash], "origins");
        assert_eq!((&origins[0]["classes"], origins.get(1)), (&json!(["exhibit.Greeter"]), None));
        let origins = field(&jvm, &["classloader", "--url-stat"], "origins");
        assert_eq!(named(&origins, "loaderHash", hash)["classCount"], 1);
        let unused =
            format!("file:{}", install("jars/decompilers").canonicalize().unwrap().join("cfr.jar").display());
        assert_eq!(named(&origins, "url", &unused)["classCount"], 0);
        assert_eq!(field(&jvm, &["ognl", "@exhibit.Greeter@word"], "value"), "isolated");

        let names = field(
            &jvm,
            &["vmtool", "--className", "exhibit.Basket$Item", "--express", "instances.{name}"],
            "value",
        );
        assert!(names == json!(["tea", "jam"]) || names == json!(["jam", "tea"]), "{names}");
        assert_eq!(
            field(
                &jvm,
                &[
                    "vmtool",
                    "--className",
                    "java.lang.String",
                    "--limit",
                    "3",
                    "--express",
                    "instances.length"
                ],
                "value"
            ),
            3
        );

        jvm.command(&[
            "classloader",
            "--classLoaderClass",
            "java.net.URLClassLoader",
            "--load",
            "exhibit.Exhibit",
        ])
        .run();
        jvm.command(&["getstatic", "exhibit.Exhibit", "LIMIT"])
            .output()
            .refused(&format!("exhibit.Exhibit -c {hash}"));
        assert_undisturbed(&jvm);
    }
}

#[test]
fn a_swapped_body_runs_and_is_what_dump_shows_until_it_is_undone() {
    for jdk in jdks() {
        let mut jvm = exhibit(jdk);
        let source = fs::read_to_string(repository("tests/java/exhibit/Greeter.java")).unwrap();
        let compile = |jvm: &Process, source: String| {
            jvm.folder().write("Greeter.java", source);
            Cmd::new(jdk.program("javac"))
                .args(["-J-XX:TieredStopAtLevel=1", "Greeter.java"])
                .in_folder(jvm.folder())
                .run();
        };
        compile(&jvm, source.replace("hello", "goodbye"));
        let swaps = field(&jvm, &["retransform", "Greeter.class"], "entries");
        jvm.command(&["dump", "exhibit.Greeter", "-d", "out"]).run();
        let dumped = fs::read(jvm.folder().join("out/exhibit/Greeter.class")).unwrap();
        assert!(String::from_utf8_lossy(&dumped).contains("goodbye"));

        compile(&jvm, source.replace("static String word", "int extra; static String word"));
        jvm.command(&["retransform", "Greeter.class"]).output().refused("Only method bodies");
        jvm.command(&["retransform", "Greeter.java"]).output().refused("not a class file");
        jvm.command(&["stop"]).run();
        assert_eq!(
            (jvm.ask("greet").as_str(), field(&jvm, &["retransform", "-l"], "entries")),
            ("goodbye 0", swaps)
        );
        jvm.command(&["retransform", "-d", "1"]).run();
        assert_eq!(jvm.ask("greet"), "hello 0");
        assert_undisturbed(&jvm);
    }
}

#[test]
fn jad_shows_source_through_either_decompiler() {
    let jvm = exhibit(jdks()[0]);
    let jad = |jar: &str, words: &[&str]| {
        let command = jvm.command(&[&["jad", "exhibit.Basket"], words].concat());
        command
            .env("SANDWEFT_DECOMPILER", install("jars/decompilers").join(jar))
            .env("JAVA_HOME", install("jdk17"))
            .run()
            .stdout
    };
    let whole = jad("vineflower.jar", &[]);
    assert!(whole.starts_with("// loader: ") && whole.contains("class Gift extends"), "{whole}");
    // The line of the source that the margin gives for a statement.
    let original = fs::read_to_string(repository("tests/java/exhibit/Basket.java")).unwrap();
    let origin = |source: &str, statement: &str| {
        let line = source.lines().find(|line| line.contains(statement)).expect(statement);
        let number: usize = line[2..line.find("*/").expect(line)].trim().parse().unwrap();
        original.lines().nth(number - 1).unwrap().trim()
    };
    for source in [whole, jad("cfr.jar", &[]), jad("cfr.jar", &["pick"])] {
        for statement in [r#"return "long";"#, r#"return "item";"#] {
            assert_eq!(origin(&source, statement), statement);
        }
    }
    assert!(
        jad("cfr.jar", &["fail", "--source-only", "--lineNumber", "false", "-d", "out"])
            .starts_with("public")
    );
    assert!(jvm.folder().join("out/exhibit/Basket.class").exists());
    let misspelt = jvm.command(&["jad", "exhibit.Basket", "pik"]).env("SANDWEFT_DECOMPILER", "cfr.jar");
    misspelt.output().refused("did you mean `pick`");
    let method = jad("cfr.jar", &["getLabel", "--source-only"]);
    assert!(method.contains("public String getLabel()") && !method.contains("pick"), "{method}");
}

#[test]
fn logger_sets_levels_in_all_three_frameworks() {
    for jdk in jdks() {
        let mut jvm = Java::new("logging.Loggers").on(jdk).ready();
        let roots = field(&jvm, &["logger"], "loggers");
        for (framework, level) in [("Logback", "INFO"), ("Log4j 2", "ERROR"), ("java.util.logging", "INFO")] {
            let root = named(&roots, "framework", framework);
            assert_eq!(
                (&root["name"], &root["level"], root["appenders"].as_array().map(Vec::len)),
                (&json!("ROOT"), &json!(level), Some(1))
            );
        }
        assert_eq!(jvm.ask("levels"), "false false false");
        for (name, enabled) in
            [("shop.cart", "true false false"), ("shop.stock", "true true false"), ("shop", "true true true")]
        {
            jvm.command(&["logger", "--name", name, "--level", "debug"]).run();
            assert_eq!(jvm.ask("levels"), enabled);
        }
        assert_eq!(
            field(&jvm, &["logger", "--name", "shop.cart.Cart"], "loggers")[0]["effectiveLevel"],
            "DEBUG"
        );
        jvm.command(&["logger", "--name", "shop", "--level", "loud"]).output().refused("is not a level");
        jvm.command(&["logger", "--name", "shop.Mial", "--level", "warn"]).output().refused("shop.Mail");
    }
}
