//! Real libraries, with every method woven, behave as they do with no agent.

use std::path::PathBuf;
use std::time::Duration;

use sandweft_tests::{Java, Jdk, Output, jdks, tools};

/// Rules that time every method and constructor in the packages.
fn time_all(packages: &[&str]) -> String {
    let rules = packages.iter().map(|package| format!("durationProfiling={package}..*,{package}..<init>"));
    rules.collect::<Vec<_>>().join(",")
}

/// The program with no agent, and with the rules.
fn plain_and_woven(program: Java, rules: &str) -> [Output; 2] {
    let program = program.timeout(Duration::from_secs(900));
    [program.clone().run(), program.profile(rules).run()]
}

/// JDK 8 has the oldest verifier and class hook; the others are much alike.
fn oldest_and_newest() -> Vec<Jdk> {
    let mut ends = vec![jdks().into_iter().min().unwrap(), Jdk::default()];
    ends.dedup();
    ends
}

fn assert_links(set: &str, packages: &[&str], least_classes: f64) {
    let arguments: String =
        packages.iter().map(|package| format!(",argumentProfiling={package}..*.1")).collect();
    for jdk in oldest_and_newest() {
        let link_all =
            Java::new("workload.LinkAll").on(jdk).option("-XX:TieredStopAtLevel=1").args(tools::jars(set));
        let [plain, woven] = plain_and_woven(link_all, &(time_all(packages) + &arguments));
        for count in ["linked", "rejected", "missing_dependency"] {
            assert_eq!(woven.result(count), plain.result(count), "{count}");
        }
        assert!(woven.result("linked") >= least_classes);

        let status = woven.records().last("AgentStatus");
        let [woven, skipped] =
            ["wovenMethods", "skippedMethods"].map(|field| status[field].as_f64().unwrap());
        assert!(woven > 3.0 * least_classes && skipped < woven / 1000.0, "{status}");
    }
}

#[test]
fn guava_links() {
    assert_links("guava", &["com.google"], 1900.0);
}

#[test]
fn h2_links() {
    assert_links("h2", &["org.h2"], 1000.0);
}

#[test]
fn tomcat_links() {
    assert_links("tomcat", &["org.apache", "javax.servlet"], 1400.0);
}

#[test]
fn kafka_links() {
    assert_links("kafka-3", &["kafka", "org.apache", "io.netty", "com.fasterxml"], 10_000.0);
}

#[test]
fn scala_links() {
    assert_links("scala", &["scala"], 7000.0);
}

#[test]
fn kotlin_links() {
    assert_links("kotlin", &["kotlin", "kotlinx"], 1500.0);
}

#[test]
fn groovy_links() {
    assert_links(
        "groovy",
        &["groovy", "groovyjarjarantlr4", "groovyjarjarasm", "org.codehaus", "org.apache"],
        4000.0,
    );
}

/// Checks that the output is the same and holds `expected`, and that much woven code ran.
#[track_caller]
fn assert_same_output(program: Java, packages: &[&str], expected: &str, least_methods: usize) -> [Output; 2] {
    let [plain, woven] = plain_and_woven(program.option("-XX:TieredStopAtLevel=1"), &time_all(packages));
    assert!(plain.stdout.contains(expected));
    assert_eq!(woven.stdout, plain.stdout);
    let methods = woven.records().calls_by_method().len();
    assert!(methods >= least_methods, "only {methods} methods were timed");
    assert_eq!(woven.records().last("AgentStatus")["droppedCalls"], 0);
    [plain, woven]
}

fn input(name: &str) -> PathBuf {
    tools::repository("tests/input").join(name)
}

#[test]
fn h2_gives_the_same_answers() {
    for jdk in jdks() {
        let script = Java::from_class_path(tools::jars("h2"), "org.h2.tools.RunScript").on(jdk);
        let script =
            script.args(["-url", "jdbc:h2:./shop", "-showResults", "-script"]).arg(input("shop.sql"));
        assert_same_output(script, &["org.h2"], "--> 20000 200010000", 1500);
    }
}

#[test]
fn the_scala_compiler_writes_the_same_classes() {
    for jdk in oldest_and_newest() {
        let scalac = Java::from_class_path(tools::jars("scala"), "scala.tools.nsc.Main").on(jdk);
        let scalac = scalac.args(["-usejavacp", "-Vprint:cleanup"]).arg(input("Calculator.scala"));
        let [plain, woven] = assert_same_output(scalac, &["scala"], "object Calculator", 10_000);

        let classes = plain.folder.list("calculator");
        assert!(classes.len() > 10);
        assert_eq!(woven.folder.list("calculator"), classes);
        for class in classes {
            let bytes = |run: &Output| std::fs::read(run.folder.join("calculator").join(&class)).unwrap();
            assert!(bytes(&woven) == bytes(&plain), "{class} differs");
        }
    }
}

#[test]
fn groovy_runs_a_script() {
    let script =
        "def square = { it * it }; println((1..10).collect(square).groupBy { it % 2 }*.value*.sum())";
    let groovy = Java::from_class_path(tools::jars("groovy"), "groovy.ui.GroovyMain").args(["-e", script]);
    assert_same_output(groovy, &["groovy", "org.codehaus", "org.apache"], "[165, 220]", 1000);
}

#[test]
fn a_kotlin_coroutine_resumes() {
    let windows = Java::new("coroutines.Windows");
    let [_, woven] =
        assert_same_output(windows, &["kotlin"], "[[1, 2, 3], [2, 3, 4], [3, 4, 5], [4, 5], [5]]", 20);
    assert_eq!(
        woven.records().calls("kotlin.collections.SlidingWindowKt$windowedIterator$1.invokeSuspend"),
        6
    );
}
