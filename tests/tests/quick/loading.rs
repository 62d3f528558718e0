//! Both ways of loading the agent at launch.

use std::fs;

use sandweft_tests::{Cmd, Folder, Java, Jdk, Loading, Value, jdks};

#[test]
fn each_file_works_alone_in_an_empty_folder_and_is_silent() {
    for jdk in jdks() {
        for loading in Loading::BOTH {
            let (home, file) = (Folder::new(), loading.file());
            let copy = home.join(file.file_name().unwrap());
            fs::copy(&file, &copy).unwrap();
            let options = "reporter=file,outputDir=records,durationProfiling=workload.Hello.main";
            let agent = format!("{}{}={options}", loading.flag(), copy.display());
            let run = Java::new("workload.Hello").on(jdk).option(agent).run();

            assert_eq!(run.stdout, "hello\n");
            assert_eq!(run.stderr, "");
            assert_eq!(run.records().calls("workload.Hello.main"), 1);
            assert_eq!(run.folder.list("."), ["records"]);
            assert_eq!(home.list(".").len(), 1);
        }
    }
}

#[test]
fn with_no_options_records_go_to_the_console() {
    for loading in Loading::BOTH {
        let run = Java::new("workload.Hello").loading(loading).agent("").run();

        let theirs: Vec<_> = run.stdout.lines().filter(|line| *line != "hello").collect();
        assert_eq!(theirs.len(), run.stdout.lines().count() - 1);
        let kind_of = |line: &&str| {
            let (kind, json) =
                line.strip_prefix("ConsoleOutputReporter - ").unwrap().split_once(": ").unwrap();
            assert!(serde_json::from_str::<Value>(json).unwrap()["processUuid"].is_string());
            kind.to_owned()
        };
        let kinds: Vec<_> = theirs.iter().map(kind_of).collect();
        assert_eq!(kinds[0], "ProcessInfo");
        assert!(kinds.contains(&"CpuAndMemory".into()));
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn noop_does_nothing() {
    let providers = ["configProvider=noop", "configProvider=com.uber.profiling.util.NoopConfigProvider"];
    for options in ["noop=true", "noop=TRUE"].into_iter().chain(providers) {
        let run = Java::new("workload.Hello").profile(options).run();
        assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("hello\n", ""));
        assert!(run.folder.list(".").is_empty());
    }
}

#[test]
fn it_loads_from_java_tool_options() {
    let agent = format!("-agentpath:{}=reporter=file,outputDir=records", Loading::Native.file().display());
    let run = Java::new("workload.Hello").env("JAVA_TOOL_OPTIONS", agent).run();
    assert_eq!(run.stdout, "hello\n");
    assert_eq!(run.records().all("ProcessInfo").len(), 1);
}

#[test]
fn loading_twice_counts_each_call_once() {
    let rule = "durationProfiling=workload.Hello.main";
    let jar = format!("-javaagent:{}=reporter=file,outputDir=records,{rule}", Loading::Jar.file().display());
    let hello = Java::new("workload.Hello").profile(rule);
    for twice in
        [hello.clone().profile(rule), hello.clone().option(&jar), hello.loading(Loading::Jar).option(&jar)]
    {
        let run = twice.run();
        assert_eq!(run.stdout, "hello\n");
        assert_eq!(run.records().calls("workload.Hello.main"), 1);
    }
}

#[test]
fn the_jar_adds_no_classes_but_its_own() {
    let listing = Cmd::new(Jdk(17).program("jar")).arg("tf").arg(Loading::Jar.file()).run().stdout;
    let classes: Vec<_> = listing.lines().filter(|name| name.ends_with(".class")).collect();
    assert!(!classes.is_empty());
    assert!(classes.iter().all(|name| name.to_lowercase().contains("sandweft")), "{classes:?}");
}

#[test]
fn the_jar_obeys_a_ban_on_native_access() {
    let hello = Java::new("workload.Hello").on(Jdk(25)).option("--illegal-native-access=deny");
    let run = hello.loading(Loading::Jar).profile("").run();
    assert_eq!(run.stdout, "hello\n");
    run.log_with("native-access");
    assert!(run.folder.list(".").is_empty());
}

#[test]
fn the_jvm_finds_no_fault_in_our_use_of_jni() {
    let everything = "metricInterval=50,sampleInterval=1,ioProfiling=true,threadProfiling=true,\
        cpuInterval=1,lockThreshold=1us,durationProfiling=app.*,argumentProfiling=app.*.1";
    for jdk in jdks() {
        for (loading, program) in [(Loading::Native, "app.Awkward"), (Loading::Jar, "app.Values")] {
            // Without -Xrs it also complains when the tests were started with SIGINT ignored.
            let run = Java::new(program)
                .on(jdk)
                .options(["-Xcheck:jni", "-Xrs"])
                .loading(loading)
                .profile(everything)
                .run();
            // The JVM prints its complaints on stdout; each program prints one line.
            assert_eq!(run.stdout.lines().count(), 1);
            assert_eq!(run.logs().len(), run.stderr.lines().count());
            assert_eq!(run.records().calls(&format!("{program}.main")), 1);
        }
    }
}
