//! Classes as `javac` writes them.

use std::collections::BTreeMap;

use sandweft_weaver::{Advice, Value};

use crate::assembler::{ClassFile, PUBLIC_STATIC, op::*};
use crate::jdk::{Classes, JDKS, Jdk};
use crate::recording::{Woven, around_calls, assert_lines, call, everything, own_output, timing};

fn assert_trace(jdk: &Jdk, program: &str, expected: &str) {
    assert_lines(&Woven::new(&jdk.program(program), everything).run(jdk, &[program]), expected, jdk);
}

#[test]
fn hooks_get_every_kind_of_value_as_it_was_at_entry() {
    let expected = "
        > <clinit> null
        < <clinit> null
        > Values null
        < Values Values
        > wide Values -9223372036854775808 1 -1 -2147483648
        < wide Values -9223372036854775808 1 -1 -2147483648 = -9223372036854775807
        > narrow null 1 -2 65535 -3
        < narrow null 1 -2 65535 -3 = 65535
        > half null 1073741824
        < half null 1073741824 = 1065353216
        > overwrite null text [I
        < overwrite null text [I = String;
        > loopAtStart null 3
        < loopAtStart null 3 = 0
        > onlyThrows null
        ! onlyThrows null = IllegalStateException
        caught
        > failLater null
        > neverReturns null 1
        ! neverReturns null 1 = ArithmeticException
        ! failLater null = ArithmeticException
        caught
        > catches null 0
        finally
        < catches null 0 = -1
        > Square null
        < Square Square
        > sides Square
        < sides Square = 4";
    JDKS.iter().for_each(|jdk| assert_trace(jdk, "Values", expected));
}

#[test]
fn a_constructor_exits_once_unless_its_super_call_throws() {
    let expected = "
        > Derived null 1
        > Derived null 0
        > Base null 0
        < Base Derived 0
        < Derived Derived 0
        < Derived Derived 1
        > Derived null 1
        ! Derived null 1 = ArithmeticException
        caught ArithmeticException
        > Derived null 2
        > Base null 2
        ! Base Derived 2 = IllegalArgumentException
        caught IllegalArgumentException
        > Derived null 3
        > Base null 3
        < Base Derived 3
        ! Derived Derived 3 = IllegalStateException
        caught IllegalStateException";
    JDKS.iter().for_each(|jdk| assert_trace(jdk, "Constructors", expected));
}

#[test]
fn records_and_lambda_bodies_are_woven() {
    let expected = "
        > lambda$main$0 null
        < lambda$main$0 null = 1
        > Point null 1 2
        < Point Point 1 2
        > toString Point
        < toString Point = Point[x=1, y=2]
        is Point[x=1, y=2]";
    JDKS.iter().filter(|jdk| jdk.version >= 17).for_each(|jdk| assert_trace(jdk, "Modern", expected));
}

#[test]
fn call_sites_are_bracketed_unless_the_call_throws() {
    let expected = "
        > calls
        ( 1 null
        ) 1 null
        ( 10 null
        ) 10 null
        ( 17 null
        ) 17 null
        ( 24 null
        ) 24 null
        ( 27 null
        ) 27 null
        < calls
        > calls
        ( 1 null
        ) 1 null
        ( 10 null
        ) 10 null
        ( 17 null
        ! calls
        caught";
    for jdk in JDKS.iter() {
        let woven = Woven::new(&jdk.program("Members"), |method, id| Advice {
            call_sites: around_calls(method),
            ..timing(id)
        });
        assert_lines(&woven.run(jdk, &["Members"]), expected, jdk);
    }
}

#[test]
fn weaving_makes_the_jvm_load_no_other_class() {
    for jdk in JDKS.iter() {
        let loaded = |classes: &Classes| {
            let log = jdk.java(classes, &["-verbose:class", "Lazy"]);
            let mut names: Vec<_> =
                log.split(' ').filter(|word| word.starts_with("Lazy$")).map(String::from).collect();
            names.sort();
            names
        };
        let woven = Woven::new(&jdk.program("Lazy"), everything);
        assert_lines(&own_output(&woven.run(jdk, &["Lazy"])), "true\nCat", jdk);
        assert_eq!(loaded(&woven.classes), ["Lazy$Animal", "Lazy$Cat", "Lazy$Dog"]);
        assert_eq!(loaded(&Classes::new()), ["Lazy$Animal", "Lazy$Cat", "Lazy$Dog"]);
    }
}

/// Runs a class with all its methods compiled, and says for each name whether the compiler took it.
fn compiles(jdk: &Jdk, classes: &Classes, compiler: &str, main: &[&str], methods: &[&str]) -> Vec<bool> {
    let class = main.last().unwrap();
    let only = format!("-XX:CompileCommand=compileonly,{class}::*");
    let mut arguments = vec!["-Xcomp", compiler, "-XX:CompileCommand=quiet", &only, "-XX:+PrintCompilation"];
    arguments.extend((jdk.version > 8).then_some("-Xlog:monitormismatch=info"));
    let log = jdk.java(classes, &[&arguments, main].concat());
    let is_refusal =
        |line: &str| ["SKIPPED", "not compilable", "mismatch"].iter().any(|it| line.contains(it));
    let verdicts = methods.iter().map(|method| {
        let name = format!("{class}::{method}");
        log.contains(&format!("{name} ("))
            && !log.lines().any(|line| line.contains(&name) && is_refusal(line))
    });
    verdicts.collect()
}

#[test]
fn synchronized_code_releases_its_locks_and_still_compiles() {
    let mut control = ClassFile::new("Unpaired", 52);
    control.method(PUBLIC_STATIC, "locks", "(IJLjava/lang/Object;)V", |code| {
        code.max_locals = 4;
        code.ops(&[ALOAD, 3, MONITORENTER, RETURN]);
    });
    let control = control.finish();
    for jdk in JDKS.iter() {
        let woven = Woven::new(&jdk.program("Locks"), |method, id| Advice {
            call_sites: around_calls(method),
            ..everything(method, id)
        });
        let trace = woven.run(jdk, &["Locks"]);
        assert_eq!([">", "<", "!"].map(|mark| trace.matches(mark).count()), [10, 7, 3]);
        for compiler in ["-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"] {
            let methods = ["method", "block", "nested"];
            assert_eq!(
                compiles(jdk, &woven.classes, compiler, &["Locks"], &methods),
                [true; 3],
                "{compiler}"
            );
            assert_eq!(compiles(jdk, &control, compiler, &["Drive", "1", "Unpaired"], &["locks"]), [false]);
        }
    }
}

#[test]
fn stack_traces_keep_their_lines() {
    for jdk in JDKS.iter() {
        let plain = jdk.java(&Classes::new(), &["Debug"]);
        assert!(plain.contains("Debug.java:18") && plain.contains("Debug.java:20"), "{plain}");
        let woven = Woven::new(&jdk.program("Debug"), everything).run(jdk, &["Debug"]);
        assert_lines(&own_output(&woven), &plain, jdk);
    }
}

/// The variable scopes and type annotations of `Debug.inspect`, with instructions in place of offsets.
fn debug_tables(jdk: &Jdk, classes: &Classes) -> Vec<String> {
    let listing = jdk.run("javap", classes, &["-v", "Debug"]);
    let method = listing.split("static int inspect").nth(1).unwrap().split("public static").next().unwrap();
    let rows: Vec<Vec<_>> = method.lines().map(|line| line.split_whitespace().collect()).collect();
    let code: BTreeMap<u32, &str> = rows
        .iter()
        .filter(|row| row.len() > 1 && !row[1].starts_with('#'))
        .filter_map(|row| Some((row[0].strip_suffix(':')?.parse().ok()?, row[1])))
        .collect();
    let before = |offset| code.range(..offset).next_back().map_or("the start", |entry| entry.1);
    let scope =
        |start: u32, length: u32| format!("after {} until after {}", before(start), before(start + length));
    let described = rows.iter().filter_map(|row| {
        let field =
            |name| row.iter().find_map(|it| it.split_once(name)?.1.trim_matches([',', '}']).parse().ok());
        if let (Some(start), Some(length)) = (field("start_pc="), field("length=")) {
            return Some(format!("annotation {}", scope(start, length)));
        }
        if let Some(offset) = field("offset=") {
            return Some(format!("annotation at {}", code[&offset]));
        }
        let [start, length, slot, name, _] = row[..] else { return None };
        if name == "Class" {
            return None; // A row of the exception table.
        }
        Some(format!("{name} in {slot} {}", scope(start.parse().ok()?, length.parse().ok()?)))
    });
    described.collect()
}

#[test]
fn variable_scopes_and_type_annotations_follow_their_instructions() {
    for jdk in JDKS.iter() {
        let plain = debug_tables(jdk, &Classes::new());
        assert_eq!(plain.len(), 9, "{plain:#?}");
        // Short return calls stay where the returns are, so the instructions next to each offset are the same.
        let woven = Woven::new(&jdk.program("Debug"), |_, id| Advice {
            on_return: vec![call("value", &[Value::Null])],
            ..timing(id)
        });
        assert_eq!(debug_tables(jdk, &woven.classes), plain);
    }
}
