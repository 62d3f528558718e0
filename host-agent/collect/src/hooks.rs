//! The native methods of `java.lang.SandweftHooks`, which woven code calls on application threads.
#![allow(unsafe_code, reason = "the JVM finds natives by their unmangled names")]

use std::hint::black_box;

use sandweft_jvm::{HookBytes, HookEnv, HookRef, HookThread, contain};
use sandweft_weaver::Hook;

use crate::intercept::Passed;
use crate::{calls, clock, intercept, sampler};

pub const CLASS: &str = "java/lang/SandweftHooks";
pub const COUNTERS_CLASS: &str = "java/lang/SandweftCounters";
pub const STRINGS_CLASS: &str = "java/lang/SandweftStrings";

pub(crate) const ENTER: Hook = Hook { class: CLASS, name: "enter" };
pub(crate) const RETURNED: Hook = Hook { class: CLASS, name: "returned" };
pub(crate) const COUNTED_ENTER: Hook = Hook { class: COUNTERS_CLASS, name: "enter" };
pub(crate) const COUNTED_RETURNED: Hook = Hook { class: COUNTERS_CLASS, name: "returned" };
pub(crate) const THREW: Hook = Hook { class: CLASS, name: "threw" };
pub(crate) const CALL: Hook = Hook { class: CLASS, name: "call" };
pub(crate) const PRIMITIVE_ARGUMENT: Hook = Hook { class: CLASS, name: "primitiveArgument" };
pub(crate) const CHARS_ARGUMENT: Hook = Hook { class: CLASS, name: "charsArgument" };
pub(crate) const OBJECT_ARGUMENT: Hook = Hook { class: CLASS, name: "objectArgument" };
pub(crate) const COPYING_ARGUMENT: Hook = Hook { class: STRINGS_CLASS, name: "objectArgument" };
pub(crate) const INTERCEPT: Hook = Hook { class: CLASS, name: "intercept" };
pub(crate) const CARRY: Hook = Hook { class: CLASS, name: "carry" };
pub(crate) const INTERCEPTED: Hook = Hook { class: CLASS, name: "intercepted" };
pub(crate) const PARKING: Hook = Hook { class: CLASS, name: "parking" };
pub(crate) const UNPARKED: Hook = Hook { class: CLASS, name: "unparked" };

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_enter(_: HookEnv, _: HookRef) -> u64 {
    clock::ticks()
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_enterSample(_: HookEnv, _: HookRef, thread_id: u64) -> u64 {
    // Thread id 0 is the call that binds this method.
    (thread_id != 0)
        .then(|| contain(|| calls::hot::enter_sample(thread_id)))
        .flatten()
        .unwrap_or_else(clock::ticks)
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_table(_: HookEnv, _: HookRef) -> u64 {
    calls::hot::table_address() as u64
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_returned(_: HookEnv, _: HookRef, entered: u64, site: u32) {
    contain(|| calls::record_exit(site, false, entered));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_threw(_: HookEnv, _: HookRef, entered: u64, site: u32) {
    contain(|| calls::record_exit(site, true, entered));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_call(_: HookEnv, _: HookRef, site: u32) {
    contain(|| calls::record_primitive(site, 0));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_primitiveArgument(
    _: HookEnv,
    _: HookRef,
    bits: i64,
    site: u32,
) {
    contain(|| calls::record_primitive(site, bits));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_SandweftHooks_copiedArgument(
    _: HookEnv,
    _: HookRef,
    scratch: *const u8,
    length: u32,
    site: u32,
) {
    if !scratch.is_null() {
        // SAFETY: only SandweftStrings can call this, with bytes that it has just written to this thread's own scratch.
        let latin1 = unsafe { std::slice::from_raw_parts(scratch, length as usize) };
        contain(|| calls::record_latin1(site, latin1));
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_charsArgument<'call>(
    env: HookEnv<'call>,
    _: HookRef,
    chars: HookRef<'call>,
    site: u32,
) {
    contain(|| calls::record_chars(env, site, chars));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_objectArgument<'call>(
    env: HookEnv<'call>,
    _: HookRef,
    value: HookRef<'call>,
    site: u32,
) {
    contain(|| calls::record_object(env, site, value));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_parking(_: HookEnv, _: HookRef) -> u64 {
    clock::now_nanos()
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_unparked<'call>(
    env: HookEnv<'call>,
    _: HookRef,
    blocker: HookRef<'call>,
    since: u64,
) {
    contain(|| env.with_env(blocker, |env, blocker| sampler::unparked(env, blocker, since)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_rebindRenames<'call>(
    env: HookEnv<'call>,
    class: HookRef<'call>,
) {
    contain(|| env.with_env(class, |env, _| sampler::watch_renames(env)));
}

macro_rules! interception_hook {
    ($name:ident, $hit:ident, [$($object:ident)*], [$($primitive:ident)*] $(, $bytes:ident)?) => {
        #[unsafe(no_mangle)]
        extern "system" fn $name<'call>(
            env: HookEnv<'call>,
            _: HookRef,
            thread: HookThread<'call>,
            site: u32,
            point: i32,
            token: u64,
            $($object: HookRef<'call>,)*
            $($primitive: i64,)*
            $($bytes: HookBytes<'call>, slot: u32, length: u32,)?
        ) -> u64 {
            // Copied one by one: a wide load of what the JVM has just stored in halves stalls the CPU.
            let (references, primitives) = ([$(black_box($object)),*], [$(black_box($primitive)),*]);
            let passed = Passed { references: &references, primitives: &primitives, text: None };
            $(let passed = Passed { text: $bytes.of_string(references[slot as usize % 4], length), ..passed };)?
            contain(|| intercept::$hit(env, thread, site, point, token, passed)).unwrap_or(0)
        }
    };
}

interception_hook!(Java_java_lang_SandweftHooks_hit, hit, [a b c d], [m n], latin1);
interception_hook!(Java_java_lang_SandweftHooks_hitWide, hit_wide, [a b c d e f g h i j k l], [m n o p q r s t]);
