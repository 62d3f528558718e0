//! Shapes that the JVM accepts but `javac` does not write.

use sandweft_weaver::{Advice, Class};

use crate::assembler::Slot::{Int, Top, UninitializedThis};
use crate::assembler::{ClassFile, Code, OBJECT, PUBLIC, PUBLIC_STATIC, Slot, THROWABLE, op::*};
use crate::jdk::{Classes, JDKS};
use crate::recording::{Woven, around_calls, assert_lines, everything, own_output, timing};

/// Calls the class `Made` with 0 and with 1, as written for both the old verifier and the new one.
fn assert_trace(versions: &[u16], write: impl Fn(&mut ClassFile), expected: &str) {
    for &version in versions {
        let mut class = ClassFile::new("Made", version);
        write(&mut class);
        let classes = class.finish();
        let traced = Woven::new(&classes, |method, id| Advice {
            call_sites: around_calls(method),
            ..everything(method, id)
        });
        for jdk in JDKS.iter().filter(|jdk| jdk.version + 44 >= version.into()) {
            let output = traced.run(jdk, &["Drive", "2", "Made"]);
            let without_sites: Vec<_> = output.lines().filter(|line| !line.starts_with(['(', ')'])).collect();
            assert_lines(&without_sites.join("\n"), expected, jdk);
        }
    }
}

/// The constructor must fail with 0, by a division before or after its super call, and succeed with 1.
fn assert_constructor(this_when_failing: &str, write: impl Fn(&mut Code)) {
    let expected = format!(
        "> Made null 0
         ! Made {this_when_failing} 0 = ArithmeticException
         threw ArithmeticException
         > Made null 1
         < Made Made 1
         gave Made"
    );
    assert_trace(&[48, 52], |class| class.method(PUBLIC, "<init>", "(I)V", &write), &expected);
}

const DIVIDE: &[u8] = &[ICONST_1, ILOAD_1, IDIV, POP];

#[test]
fn a_constructor_may_duplicate_this_before_initializing_it() {
    assert_constructor("Made", |code| {
        code.ops(&[ALOAD_0, DUP]).init(OBJECT, "()V").ops(DIVIDE).ops(&[POP, RETURN]);
    });
}

#[test]
fn a_constructor_may_move_this_and_initialize_another_object_first() {
    assert_constructor("null", |code| {
        code.ops(&[ALOAD_0, ASTORE, 2, ICONST_0, ISTORE, 0]).allocate(OBJECT);
        code.ops(&[ALOAD_2, DUP_X1, SWAP]).init(OBJECT, "()V").ops(DIVIDE).ops(&[POP]);
        code.init(OBJECT, "()V").ops(&[RETURN]);
    });
}

#[test]
fn a_constructor_may_have_a_super_call_on_each_branch_and_dead_code() {
    assert_constructor("null", |code| {
        let before = [UninitializedThis, Int];
        code.ops(&[ALOAD_0, ILOAD_1]).jump(IFEQ, 1).init(OBJECT, "()V").ops(&[RETURN]);
        code.frame(1, &before, &[UninitializedThis]).ops(DIVIDE).init(OBJECT, "()V").ops(&[RETURN]);
        code.frame(2, &before, &[]).ops(DIVIDE).ops(&[ALOAD_0]).init(OBJECT, "()V").ops(&[RETURN]);
        code.frame(3, &[], &[THROWABLE]).ops(&[NOP, ATHROW]);
    });
}

#[test]
fn a_constructor_may_catch_before_its_super_call() {
    assert_constructor("null", |code| {
        code.label(0).ops(DIVIDE).label(1).ops(&[ALOAD_0]).init(OBJECT, "()V").ops(&[RETURN]);
        code.frame(2, &[UninitializedThis], &[THROWABLE]).ops(&[ATHROW]).catch_all(0, 1, 2);
    });
}

#[test]
fn a_frame_may_drop_this_and_the_parameters() {
    assert_constructor("Made", |code| {
        code.ops(&[ALOAD_0]).init(OBJECT, "()V").ops(&[ICONST_1, ILOAD_1]).jump(GOTO, 1);
        code.frame(1, &[], &[Int, Int]).ops(&[IDIV, RETURN]);
    });
}

#[test]
fn a_long_may_overwrite_this_and_a_parameter_at_once() {
    assert_constructor("Made", |code| {
        code.ops(&[ALOAD_0]).init(OBJECT, "()V").ops(&[ICONST_1, ILOAD_1, LCONST_1, LSTORE, 0, IDIV, RETURN]);
    });
}

/// This is why an exception out of `super(...)` runs no `on_throw`.
#[test]
fn the_verifier_lets_no_handler_cover_a_super_call() {
    let mut classes = Classes::new();
    for (name, this) in
        [("Invalid1", UninitializedThis), ("Invalid2", Top), ("Invalid3", Slot::Class(OBJECT))]
    {
        let mut class = ClassFile::new(name, 52);
        class.method(PUBLIC, "<init>", "()V", |code| {
            code.ops(&[ALOAD_0]).label(0).init(OBJECT, "()V").label(1).ops(&[RETURN]);
            code.frame(2, &[this], &[THROWABLE]).ops(&[ATHROW]).catch_all(0, 1, 2);
        });
        classes.extend(class.finish());
    }
    for jdk in JDKS.iter() {
        let output = jdk.java(&classes, &["Drive", "1", "Invalid1", "Invalid2", "Invalid3"]);
        assert_lines(&output, "rejected Invalid1\nrejected Invalid2\nrejected Invalid3", jdk);
    }
}

const GIVES_ITS_INPUT: &str = "
    > run null 0
    < run null 0 = 0
    gave 0
    > run null 1
    < run null 1 = 1
    gave 1";

#[test]
fn a_return_may_leave_operands_behind() {
    let write = |code: &mut Code| {
        code.ops(&[ILOAD_0]).jump(IFEQ, 1).ops(&[LCONST_1, ACONST_NULL, ICONST_1, IRETURN]);
        code.frame(1, &[Int], &[]).ops(&[ICONST_0, IRETURN]);
    };
    assert_trace(&[45, 52], |class| class.method(PUBLIC_STATIC, "run", "(I)I", write), GIVES_ITS_INPUT);
}

#[test]
fn subroutines_still_return_to_their_callers() {
    let write = |code: &mut Code| {
        code.jump(JSR, 1).jump(JSR, 1).ops(&[ICONST_1, IRETURN]);
        code.label(1).ops(&[ASTORE, 1, ILOAD_0]).jump(IFEQ, 2).ops(&[IINC, 0, 1, RET, 1]);
        code.label(2).ops(&[ICONST_0, IRETURN]);
    };
    assert_trace(&[45, 48, 50], |class| class.method(PUBLIC_STATIC, "run", "(I)I", write), GIVES_ITS_INPUT);
}

#[test]
fn new_locals_may_need_wide_instructions() {
    let write = |code: &mut Code| {
        code.max_locals = 300;
        code.ops(&[ILOAD_0, WIDE]).indexed(ISTORE, 299).ops(&[WIDE]).indexed(IINC, 0).ops(&[1, 0]);
        code.ops(&[WIDE]).indexed(ILOAD, 299).jump(GOTO_W, 1).frame(1, &[Int], &[Int]).ops(&[IRETURN]);
    };
    assert_trace(&[48, 52], |class| class.method(PUBLIC_STATIC, "run", "(I)I", write), GIVES_ITS_INPUT);
}

#[test]
fn dynamic_constants_are_kept() {
    let write = |class: &mut ClassFile| {
        let descriptor =
            "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Object;";
        let bootstrap = class.method_ref("java/lang/invoke/ConstantBootstraps", "nullConstant", descriptor);
        let handle = class.intern([&[15, 6], &bootstrap.to_be_bytes()[..]].concat());
        let table = class.attribute("BootstrapMethods", [1, handle, 0].map(u16::to_be_bytes).as_flattened());
        class.attributes.push(table);
        let name_and_type = class.name_and_type("none", "Ljava/lang/Object;");
        let constant = class.constant(17, &[0, name_and_type]);
        class.method(PUBLIC_STATIC, "run", "(I)I", |code| {
            _ = code.indexed(LDC_W, constant).ops(&[POP, ILOAD_0, IRETURN])
        });
    };
    assert_trace(&[55], write, GIVES_ITS_INPUT);
}

#[test]
fn names_may_hold_unpaired_surrogates() {
    // A NUL, a surrogate pair, and half of one.
    let name = b"a\xc0\x80\xed\xa0\xbd\xed\xb8\x80\xed\xa0\x80";
    let mut class = ClassFile::new("Made", 52);
    class.method(PUBLIC_STATIC, name, "(I)I", |code| _ = code.ops(&[ILOAD_0, IRETURN]));
    let classes = class.finish();
    assert_eq!(Class::parse(&classes["Made"]).unwrap().methods()[0].name(), "a\0😀\u{fffd}");
    let woven = Woven::new(&classes, everything);
    assert!(woven.classes["Made"].windows(name.len()).any(|window| window == name));
    for jdk in JDKS.iter() {
        assert_lines(&own_output(&woven.run(jdk, &["Drive", "1", "Made"])), "gave 0", jdk);
    }
}

#[test]
fn no_handler_sees_a_hook_fail() {
    let mut class = ClassFile::new("Made", 52);
    // The method's own handler covers its first instruction and its returns.
    for (name, extra_operand) in [("inline", ICONST_1), ("shared", NOP)] {
        class.method(PUBLIC_STATIC, name, "(I)I", |code| {
            code.label(0).ops(&[ILOAD_0]).jump(IFEQ, 1).ops(&[extra_operand, ICONST_1, IRETURN]);
            code.frame(1, &[Int], &[]).ops(&[ICONST_1, ILOAD_0, IDIV, IRETURN]);
            code.frame(2, &[Int], &[THROWABLE]).ops(&[DUP]).catch_all(0, 2, 2);
            code.invoke(INVOKESTATIC, "Hooks", "describe", "(Ljava/lang/Object;)Ljava/lang/String;");
            code.invoke(INVOKESTATIC, "Hooks", "say", "(Ljava/lang/Object;)V").ops(&[ATHROW]);
        });
    }
    let woven = Woven::new(&class.finish(), |_, id| timing(id));
    let overflow = "threw StackOverflowError";
    for (mark, trace) in [
        ('>', format!("> _\n{overflow}\n> _\n{overflow}\n")),
        ('<', format!("> _\nArithmeticException\n! _\nthrew ArithmeticException\n> _\n< _\n{overflow}\n")),
        ('!', format!("> _\nArithmeticException\n! _\n{overflow}\n> _\n< _\ngave 1\n")),
    ] {
        let expected = ["inline", "shared"].map(|name| trace.replace('_', name)).concat();
        for jdk in JDKS.iter() {
            assert_lines(
                &woven.run(jdk, &[&format!("-DfailAt={mark}"), "Drive", "2", "Made"]),
                &expected,
                jdk,
            );
        }
    }
}
