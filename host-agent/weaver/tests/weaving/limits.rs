//! Methods at the limits of the class file and the JIT, and advice that does not fit.

use sandweft_weaver::{Advice, Call, CallSiteAdvice, Class, Skip, Value};

use crate::assembler::{ClassFile, Code, PUBLIC_STATIC, Slot, op::*};
use crate::jdk::{Classes, JDKS};
use crate::recording::{assert_lines, call, own_output, timing};

fn class_with(write: impl FnOnce(&mut Code)) -> Vec<u8> {
    let mut class = ClassFile::new("Made", 52);
    class.method(PUBLIC_STATIC, "run", "(I)I", write);
    class.bytes()
}

fn weave(bytes: &[u8], advice: &Advice) -> Result<Vec<u8>, Skip> {
    let class = Class::parse(bytes).unwrap();
    let mut weaver = class.weaver();
    let outcome = weaver.weave(&class.methods()[0], advice);
    let woven = weaver.finish();
    assert_eq!(woven.is_some(), outcome.is_ok());
    outcome.map(|()| woven.unwrap())
}

/// Checks that the class of size `largest` is woven and runs, and that the next size is skipped.
fn assert_limit(largest: usize, make: impl Fn(usize) -> Vec<u8>, skip: Skip, named: &str) {
    assert_eq!(weave(&make(largest + 1), &timing(0)), Err(skip));
    assert!(skip.to_string().contains(named), "{skip}");
    let classes = Classes::from([("Made".into(), weave(&make(largest), &timing(0)).unwrap())]);
    for jdk in JDKS.iter() {
        let output = jdk.java(&classes, &["Drive", "2", "Made"]);
        assert_eq!(output.matches("< #0#").count(), 2);
        assert_lines(&own_output(&output), "gave 0\ngave 1", jdk);
    }
}

/// What `timing(0)` adds at the entry, and at each return.
const ENTRY: usize = 5;
const EXIT: usize = 5;

fn of_length(length: usize) -> Vec<u8> {
    class_with(|code| _ = code.ops(&vec![NOP; length - 2]).ops(&[ILOAD_0, IRETURN]))
}

#[test]
fn code_may_grow_to_65535_bytes() {
    assert_limit(65_535 - ENTRY - EXIT, of_length, Skip::CodeTooLarge, "65,535 bytes");
}

#[test]
fn a_method_that_the_jit_compiles_stays_one() {
    assert_limit(8_000 - ENTRY - EXIT, of_length, Skip::TooLargeToCompile, "8,000 bytes");
    assert_eq!(weave(&of_length(8_000), &timing(0)), Err(Skip::TooLargeToCompile));
    assert!(weave(&of_length(8_001), &timing(0)).is_ok());
}

#[test]
fn a_branch_may_stretch_to_32767_bytes() {
    let make = |distance: usize| {
        class_with(|code| {
            code.ops(&[ILOAD_0]).jump(IFEQ, 1).ops(&vec![NOP; distance - 5]).ops(&[ICONST_1, IRETURN]);
            code.frame(1, &[Slot::Int], &[]).ops(&[ICONST_0, IRETURN]);
        })
    };
    assert_limit(32_767 - EXIT, make, Skip::BranchTooFar, "16-bit branch");
}

#[test]
fn locals_may_fill_65535_slots() {
    let make = |slots| class_with(|code| code.ops(&[ILOAD_0, IRETURN]).max_locals = slots as u16);
    assert_eq!(weave(&make(65_534), &timing(0)), Err(Skip::TooMany("local variables")));
    assert!(weave(&make(65_533), &timing(0)).is_ok());
}

#[test]
fn the_constant_pool_may_fill_up() {
    let make = |filler: usize| {
        class_with(|code| {
            (0..filler).for_each(|value| _ = code.class.constant(3, &[0, value as u16]));
            code.ops(&[ILOAD_0, IRETURN]);
        })
    };
    // The class has 7 constants of its own; the hooks' class takes 2 and each of the two hooks 4.
    assert_limit(65_534 - 7 - 10, make, Skip::ConstantPoolFull, "constant pool");
}

#[test]
fn frames_cannot_take_unbounded_memory() {
    let bytes = class_with(|code| {
        code.max_locals = 60_000;
        (0..1_000).for_each(|label| _ = code.frame(label, &[Slot::Int], &[]).ops(&[NOP]));
        code.ops(&[ILOAD_0, IRETURN]);
    });
    assert_eq!(weave(&bytes, &timing(0)), Err(Skip::TooComplex));
}

#[test]
fn returns_share_their_calls() {
    let with_returns = |returns: u32| {
        let bytes = class_with(|code| {
            (0..returns).for_each(|label| _ = code.frame(label, &[Slot::Int], &[]).ops(&[ILOAD_0, IRETURN]));
        });
        let woven = weave(&bytes, &timing(0)).unwrap();
        Class::parse(&woven).unwrap().methods()[0].call_sites().unwrap().len()
    };
    assert_eq!([1, 20].map(with_returns), [2, 2]);
}

#[test]
fn a_skipped_method_leaves_no_trace() {
    let bytes = of_length(2);
    let class = Class::parse(&bytes).unwrap();
    let (method, mut weaver) = (&class.methods()[0], class.weaver());
    let unfit = Advice { on_return: vec![call("other", &[Value::Thrown])], ..timing(1 << 20) };
    assert!(weaver.weave(method, &unfit).is_err());
    assert_eq!(weaver.weave(method, &timing(0)), Ok(()));
    assert_eq!(weaver.weave(method, &timing(0)), Err(Skip::AlreadyWoven));
    assert_eq!(weaver.finish(), weave(&bytes, &timing(0)).ok());
}

#[test]
fn advice_that_would_not_verify_is_refused() {
    let on_entry = |values: &[Value]| Advice { enter: vec![call("hook", values)], ..Advice::default() };
    let sets_token = vec![Call { token: Some(3), ..call("hook", &[Value::Token(3)]) }];
    let bytes = of_length(2);
    for advice in [
        on_entry(&[Value::Parameter(1)]),
        on_entry(&[Value::Returned]),
        on_entry(&[Value::Thrown]),
        on_entry(&[Value::Null; 256]),
        Advice { enter: sets_token.clone(), ..Advice::default() },
        Advice { on_return: sets_token, ..timing(0) },
        Advice { enter: Vec::new(), ..timing(0) },
        Advice { call_sites: vec![CallSiteAdvice::default()], ..Advice::default() },
    ] {
        assert!(matches!(weave(&bytes, &advice), Err(Skip::BadAdvice(_))), "{advice:?}");
    }
    let (one, other) = (Class::parse(&bytes).unwrap(), Class::parse(&bytes).unwrap());
    assert!(matches!(one.weaver().weave(&other.methods()[0], &timing(0)), Err(Skip::BadAdvice(_))));
}
