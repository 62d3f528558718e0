//! Woven code verifies, behaves as it did, and is counted once per call.

use sandweft_tests::{Java, Jdk, Loading, Output, jdks, jdks_from, tools};

use crate::counts;

/// Runs a program with and without the rules, under full verification, and checks that it prints the same.
#[track_caller]
fn run_woven(program: Java, rules: &str) -> Output {
    let plain = program.clone().run();
    let woven = program.option("-Xverify:all").profile(rules).run();
    assert_eq!(woven.stdout, plain.stdout);
    woven
}

/// Attaches with the rules once the program is ready, and checks that it then prints what it did before.
#[track_caller]
fn run_woven_late(program: Java, rules: &str) -> Output {
    let mut jvm = program.option("-Xverify:all").ready();
    jvm.command(&["attach", &format!("reporter=file,outputDir=records,{rules}")]).run();
    jvm.send_line("");
    let run = jvm.finish().success();
    let (before, after) = run.stdout.split_once("ready\n").unwrap();
    assert_eq!(before, after);
    run
}

/// One run of the program woven at start-up, and one woven after an attach.
fn both_ways(jdk: Jdk, program: &str, rules: &str) -> [Output; 2] {
    let (folder, _) = program.split_once('.').unwrap();
    let late = Java::new("app.Late").on(jdk).class_path(tools::classes(folder)).arg(program);
    [run_woven(Java::new(program).on(jdk), rules), run_woven_late(late, rules)]
}

fn shapes(jdk: Jdk, names: &[impl AsRef<str>]) -> Output {
    let rules = "durationProfiling=made.*,made..<init>,argumentProfiling=made..run.1";
    run_woven(Java::new("shapes.Shapes").on(jdk).args(names.iter().map(AsRef::as_ref)), rules)
}

#[track_caller]
fn assert_woven(run: &Output, name: &str) {
    let (records, method) = (run.records(), format!("made.{name}.run"));
    assert_eq!((records.calls(&method), records.arguments(&method)), (1, counts([("arg.1.5", 1)])), "{name}");
    assert_eq!(records.calls(&format!("made.{name}.<init>")), 1, "{name}");
}

/// Whether the JIT compiled the method, going by `-XX:+PrintCompilation`.
fn is_compiled(program: Java, class: &str, method: &str) -> bool {
    let only = format!("-XX:CompileCommand=compileonly,{class}::{method}");
    let flags =
        ["-Xcomp", "-XX:-TieredCompilation", "-XX:+PrintCompilation", "-XX:CompileCommand=quiet", &only];
    let log = program.options(flags).run().stdout;
    log.contains(&format!("{class}::{method} ("))
        && !log.contains("COMPILE SKIPPED")
        && !log.contains("not compilable")
}

#[test]
fn constructors_throws_and_wide_parameters() {
    let rules = "durationProfiling=app.Flows.*,app.Flows.<init>,argumentProfiling=app.Flows.wide.2,app.Flows.wide.3,\
        app.Flows$Child.<init>.1";
    for run in jdks().into_iter().flat_map(|jdk| both_ways(jdk, "app.Flows", rules)) {
        let records = run.records();
        let outcome = |method| (records.calls(method), records.errors(method));
        assert_eq!(outcome("app.Flows.onlyThrows"), (1, 1));
        assert_eq!(outcome("app.Flows.wide"), (1, 0));
        assert_eq!(outcome("app.Flows.neverReturns"), (0, 0));
        assert_eq!(outcome("app.Flows$Parent.<init>"), (4, 1));
        assert_eq!(records.arguments("app.Flows.wide"), counts([("arg.2.0.5", 1), ("arg.3.0", 1)]));
        let each_constructor =
            counts([("arg.1.true", 1), ("arg.1.false", 1), ("arg.1.1", 1), ("arg.1.2", 1)]);
        assert_eq!(records.arguments("app.Flows$Child.<init>"), each_constructor);
        assert!(records.calls("app.Flows$Child.<init>") >= 2);
    }
}

#[test]
fn weaving_loads_no_class() {
    let run = Java::new("app.Flows").option("-verbose:class").profile("durationProfiling=app.Flows.*").run();
    assert_eq!(run.records().calls("app.Flows.merge"), 1);
    assert!(run.stdout.contains("app.Flows$Child "));
    assert!(!run.stdout.contains("app.Flows$Circle") && !run.stdout.contains("app.Flows$Shape"));
}

#[test]
fn bytecode_that_javac_never_writes() {
    for jdk in jdks() {
        let mut names =
            vec!["DropsThis", "OverwritesSlots", "LeavesOperands", "MentionsAbsent", "Subroutine", "Large"];
        names.extend((jdk >= Jdk(11)).then_some("DynamicConstant"));
        let run = shapes(jdk, &names);
        names.iter().for_each(|name| assert_woven(&run, name));
    }
}

#[test]
fn a_method_at_a_limit_is_woven_or_skipped_with_the_limit_named() {
    for jdk in jdks() {
        let limits = [("Largest", "65"), ("FarBranch", "32"), ("AlmostHuge", "8")];
        let run = shapes(jdk, &limits.map(|(name, _)| name));
        let mut skipped = 0;
        for (name, limit) in limits {
            if run.records().calls(&format!("made.{name}.run")) == 0 {
                assert!(run.log_with(&format!("made.{name}.run")).contains(limit));
                skipped += 1;
            } else {
                assert_woven(&run, name);
            }
        }
        assert!(skipped > 0, "a method of the greatest length has no room for a hook");
        assert_eq!(run.records().last("AgentStatus")["skippedMethods"], skipped);
    }
}

#[test]
fn a_method_just_small_enough_to_compile_still_is() {
    let almost_huge = Java::new("shapes.Shapes").arg("AlmostHuge").profile("durationProfiling=made.*");
    assert!(is_compiled(almost_huge, "made.AlmostHuge", "run"));
}

fn two_hundred_with(odd_one: &str) -> Vec<String> {
    (0..200).map(|index| if index == 100 { odd_one.into() } else { format!("Plain{index}") }).collect()
}

#[test]
fn one_class_that_cannot_be_woven_is_named_and_spares_the_rest() {
    let run = shapes(Jdk::default(), &two_hundred_with("FullPool"));
    assert_eq!(run.records().calls_by_method().keys().filter(|method| method.ends_with(".run")).count(), 199);
    assert!(run.logs().iter().any(|line| line.contains("made.FullPool") && line.contains("constant")));
}

#[test]
fn one_class_that_the_jvm_rejects_is_named_and_spares_its_batch() {
    for jdk in jdks() {
        let program = Java::new("shapes.Shapes").on(jdk).option("-Dagain=true");
        let run = run_woven_late(program.args(two_hundred_with("Unverifiable")), "durationProfiling=made.*");
        assert_eq!(run.records().calls_by_method().len(), 199);
        assert!(run.log_with("made.Unverifiable").contains("the JVM refused"));
    }
}

/// To change a class, the JVM links it, which loads others. On JDK 8 each class also lengthens the pause.
#[test]
fn a_search_for_subtypes_leaves_other_classes_unlinked() {
    for jdk in jdks() {
        let program = Java::new("shapes.Shapes").on(jdk).option("-Dagain=true").arg("Unverifiable");
        assert_eq!(run_woven_late(program, "probe=jdbc").logs(), [""; 0]);
    }
}

/// JDK 8 lets an agent change them, after which they may throw NoClassDefFoundError.
#[test]
fn the_classes_of_lambdas_are_left_alone_and_have_their_true_names() {
    for jdk in jdks() {
        for run in both_ways(jdk, "app.Lambdas", "durationProfiling=app.Lambdas.*,java.util.Comparator.*") {
            assert_eq!(run.logs(), [""; 0]);
            let calls = run.records().calls_by_method();
            assert!(calls["app.Lambdas.secret"] > 0 && calls.keys().all(|name| !name.contains("$$Lambda")));
        }
        let jvm = Java::new("app.Late").on(jdk).arg("app.Lambdas").ready();
        let names = jvm.command(&["sc", "app.Lambdas$$Lambda*"]).run().stdout;
        assert_eq!(names.lines().filter(|name| name.contains('/')).count(), 5, "{names}");
    }
}

#[test]
fn locks_are_released_and_locking_methods_still_compile() {
    for jdk in jdks() {
        let rules = "durationProfiling=app.Locks.*,argumentProfiling=app.Locks.*.1";
        for records in both_ways(jdk, "app.Locks", rules).map(|run| run.records()) {
            for method in ["app.Locks.method", "app.Locks.blocks"] {
                assert_eq!((records.calls(method), records.errors(method)), (2, 1));
            }
        }
        let locks = Java::new("app.Locks").on(jdk).profile(rules);
        assert!(is_compiled(locks.clone(), "app.Locks", "method"));
        assert!(is_compiled(locks, "app.Locks", "blocks"));
    }
}

#[test]
fn records_and_sealed_types() {
    let rules = "durationProfiling=modern.*,modern..<init>";
    for run in jdks_from(17).into_iter().flat_map(|jdk| both_ways(jdk, "modern.Records", rules)) {
        let records = run.records();
        for method in ["$Box.<init>", "$Box.area", "$Box.toString", "$Shape.describe"] {
            assert_eq!(records.calls(&format!("modern.Records{method}")), 1, "{method}");
        }
    }
}

#[test]
fn classes_of_the_jdk_are_woven_whether_loaded_early_or_late() {
    let rules = "durationProfiling=java.util.zip.Adler32.update,java.util.concurrent.ConcurrentHashMap.put,\
        java.lang.Math.sqrt";
    for jdk in jdks() {
        for loading in Loading::BOTH {
            let run = run_woven(Java::new("app.UsesJdk").on(jdk).loading(loading), rules);
            assert_eq!(run.records().calls("java.util.zip.Adler32.update"), 100);
            assert!(run.records().calls("java.util.concurrent.ConcurrentHashMap.put") >= 100);
            assert!(
                run.logs()
                    .iter()
                    .any(|line| line.contains("java.lang.Math.sqrt") && line.contains("intrinsic"))
            );
        }
    }
}

#[test]
fn rules_that_cover_all_of_the_jdk_do_not_recurse() {
    let rules = "durationProfiling=java.*,jdk.*,sun.*,app.*,argumentProfiling=java.lang.String.*.1,java.*.toString.0,\
        java.util..put.1";
    for run in jdks().into_iter().flat_map(|jdk| both_ways(jdk, "app.UsesJdk", rules)) {
        let records = run.records();
        assert_eq!(records.calls("app.UsesJdk.main"), 1);
        assert_eq!(
            records.arguments("java.util.concurrent.ConcurrentHashMap.put").get("arg.1.n99"),
            Some(&1)
        );
    }
}
