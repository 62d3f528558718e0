//! Seeded random methods and random damage.

use fastrand::Rng;
use sandweft_weaver::{Advice, Class};

use crate::assembler::Slot::{Int, Long, New};
use crate::assembler::{ClassFile, Code, Label, OBJECT, PUBLIC_STATIC, Slot, THROWABLE, op::*};
use crate::jdk::JDKS;
use crate::recording::{Woven, around_calls, assert_lines, everything};

const METHODS: usize = 150;
const INPUTS: usize = 4;
/// The parameters, and then the jumps left before the method must return.
const LOCALS: &[Slot] = &[Int, Long, Slot::Class(OBJECT), Int];

/// Writes blocks that jump to each other at random and add to the `long` parameter, which is the result.
fn write_method(code: &mut Code, random: &mut Rng) {
    let blocks = random.u32(1..12);
    let (end, handler) = (blocks, blocks + 1);
    let leaves_operands = random.u8(..4) == 0;
    code.max_locals = *random.choice(&[5, 6, 260]).unwrap();
    code.ops(&[BIPUSH, 20, ISTORE, 4]);
    for block in 0..blocks {
        let [new, argument]: [Label; 2] = [100 + block, 200 + block];
        code.frame(block, LOCALS, &[]).ops(&[IINC, 4, 255, ILOAD, 4]).jump(IFLE, end);
        code.ops(&[LLOAD, 1, BIPUSH, random.u8(..), I2L, LADD, LSTORE, 1]);
        // Moves switches through every alignment, and frame distances across 64.
        code.ops(&vec![NOP; random.usize(..50)]);
        let targets = [(); 4].map(|()| random.u32(..=blocks));
        match random.u8(..11) {
            0 => code.ops(&[ILOAD_0]).jump(IFEQ, targets[0]),
            1 => code.jump(*random.choice(&[GOTO, GOTO_W]).unwrap(), targets[0]),
            2 => code.ops(&[ILOAD_0]).switch(TABLESWITCH, targets[0], &targets[random.usize(1..4)..]),
            3 => code.ops(&[ILOAD_0]).switch(LOOKUPSWITCH, targets[0], &targets[random.usize(1..5)..]),
            4 => code.ops(&[IINC, 0, 255, ACONST_NULL, ASTORE, 3]),
            5 => code.ops(&[ICONST_1, ILOAD_0, IDIV, POP]),
            6 => code.ops(&[ACONST_NULL, ATHROW]),
            7 => {
                code.label(new).allocate(OBJECT).ops(&[ILOAD_0]).jump(IFEQ, argument).ops(&[NOP]);
                code.frame(argument, LOCALS, &[New(new)]).init(OBJECT, "()V")
            }
            _ => code.ops(&[if leaves_operands { ICONST_0 } else { NOP }, LLOAD, 1, LRETURN]),
        };
    }
    code.frame(end, LOCALS, &[]).ops(&[LLOAD, 1, LRETURN]);
    code.frame(handler, LOCALS, &[THROWABLE]).ops(&[POP]).jump(GOTO, random.u32(..=blocks));
    for _ in 0..random.u8(..3) {
        let start = random.u32(..=blocks);
        code.catch_all(start, random.u32(start + 1..=handler), handler);
    }
}

fn random_class(version: u16, has_frames: bool, methods: usize, seed: u64) -> ClassFile {
    let random = &mut Rng::with_seed(seed);
    let mut class = ClassFile::new("Made", version);
    class.has_frames = has_frames;
    for number in 0..methods {
        class.method(PUBLIC_STATIC, format!("m{number:03}"), "(IJLjava/lang/Object;)J", |code| {
            write_method(code, random)
        });
    }
    class
}

#[test]
fn random_methods_give_the_same_results_and_exit_once() {
    let verified = "-XX:+BytecodeVerificationRemote";
    // The JVM keeps no frames for a class that it does not verify, so retransformation can come without them.
    let unverified = "-XX:-BytecodeVerificationRemote";
    let kinds = [(49, false, verified), (50, false, verified), (52, true, verified), (52, false, unverified)];
    for (seed, (version, has_frames, verification)) in (1..).zip(kinds) {
        let classes = random_class(version, has_frames, METHODS, seed).finish();
        let woven = Woven::new(&classes, everything);
        let inputs = INPUTS.to_string();
        let arguments = ["-XX:+UnlockDiagnosticVMOptions", verification, "Drive", &inputs, "Made"];
        for jdk in JDKS.iter() {
            let plain = jdk.java(&classes, &arguments);
            assert_eq!(plain.trim().lines().count(), METHODS * INPUTS);
            let expected = plain.trim().lines().enumerate().map(|(call, line)| {
                let entry = format!("m{:03} null {} -7 text", call / INPUTS, call % INPUTS);
                let (verb, outcome) = line.split_once(' ').unwrap();
                let mark = if verb == "gave" { '<' } else { '!' };
                format!("> {entry}\n{mark} {entry} = {outcome}\n{line}\n")
            });
            assert_lines(&woven.run(jdk, &arguments), &expected.collect::<String>(), jdk);
        }
    }
}

/// Uses all of the API, and says whether anything was woven.
fn exercise(bytes: &[u8]) -> bool {
    let Ok(class) = Class::parse(bytes) else { return false };
    _ = (class.name(), class.super_name(), class.interface_names().count(), class.annotations().count());
    let mut weaver = class.weaver();
    for method in class.methods() {
        _ = (method.is_empty(), method.is_intrinsic(), method.annotations().count());
        _ = class.bridges_to_same_class(method);
        let call_sites = if method.call_sites().is_ok() { around_calls(method) } else { Vec::new() };
        _ = weaver.weave(method, &Advice { call_sites, ..everything(method, 100_000) });
    }
    weaver.finish().inspect(|woven| assert!(Class::parse(woven).is_ok())).is_some()
}

#[test]
fn damaged_classes_never_cause_a_panic() {
    let random = &mut Rng::with_seed(5);
    let made = [random_class(49, false, 2, 6).bytes(), random_class(52, true, 2, 7).bytes()];
    let (mut tried, mut woven) = (0, 0);
    for original in JDKS[0].fixtures.values().chain(&made) {
        for length in 0..original.len() {
            assert!(Class::parse(&original[..length]).is_err());
        }
        for _ in 0..2_000 {
            let mut bytes = original.clone();
            for _ in 0..random.u8(1..5) {
                // The later of two places, since the code follows the constants.
                let at = random.usize(..bytes.len()).max(random.usize(..bytes.len()));
                let values =
                    [0, 0xff, 0x7f, 0x80, bytes[at].wrapping_add(1), random.u8(..), random.u8(160..202)];
                bytes[at] = random.choice(values).unwrap();
            }
            tried += 1;
            woven += usize::from(exercise(&bytes));
        }
    }
    assert!(woven > tried / 10, "only {woven} of {tried} damaged classes reached the weaver");
}
