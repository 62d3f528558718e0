//! `java.lang.SandweftHooks`: a JVM has one, and its natives belong to one copy of this library.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Context;
use jni::objects::JClassLoader;
use jni::strings::JNIString;
use jni::{JValue, jni_sig, jni_str};
use sandweft_collect::clock;
use sandweft_collect::hooks::{CLASS, COUNTERS_CLASS, STRINGS_CLASS};
use sandweft_jvm::{Env, HookEnv, Result, Vm, caught};

const BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/java/lang/SandweftHooks.class"));
const COUNTERS_FOR_8: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/java/lang/SandweftCounters.class"));
const COUNTERS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/modular/java/lang/SandweftCounters.class"));
const STRINGS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/modular/java/lang/SandweftStrings.class"));

const BIND_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub enum Owner {
    ThisLibrary,
    /// The jar, or a library at another path, was loaded first.
    AnotherCopy,
}

pub fn define(env: &mut Env) -> Owner {
    static OWNER: OnceLock<Owner> = OnceLock::new();
    *OWNER.get_or_init(|| {
        let defined = caught(env, |env| {
            Ok(env.define_class(Some(JNIString::new(CLASS)), JClassLoader::null(), BYTES).map(drop)?)
        });
        if defined.is_ok() { Owner::ThisLibrary } else { Owner::AnotherCopy }
    })
}

/// Hands options to the copy of the library that owns the class.
pub fn start_owner(env: &mut Env, options: &str) -> Result<()> {
    caught(env, |env| {
        let options = env.new_string(options)?;
        let signature = jni_sig!("(Ljava/lang/String;)V");
        env.call_static_method(
            JNIString::new(CLASS),
            jni_str!("start"),
            signature,
            &[JValue::Object(&options)],
        )?;
        Ok(())
    })
}

/// Makes the hooks ready for woven code. After an attach the JVM finds their natives only once
/// `Agent_OnAttach` has returned, which another thread cannot see but can wait for.
pub fn bind(env: &mut Env) -> anyhow::Result<()> {
    clock::start();
    let give_up = Instant::now() + BIND_PATIENCE;
    loop {
        match try_to_bind(env) {
            Err(_) if Instant::now() < give_up => std::thread::sleep(Duration::from_millis(5)),
            bound => return bound.context("cannot bind the hooks"),
        }
    }
}

fn try_to_bind(env: &mut Env) -> Result<()> {
    caught(env, |env| {
        HookEnv::prepare(env)?;
        env.call_static_method(JNIString::new(CLASS), jni_str!("bind"), jni_sig!("()V"), &[])?;
        Ok(())
    })
}

/// Makes the hooks that do part of their work in Java ready for woven code, if they are not yet.
pub fn bind_inline(vm: Vm, env: &mut Env) -> Result<()> {
    static IS_DEFINED: AtomicBool = AtomicBool::new(false);
    let classes: &[(&str, &[u8])] = match vm.release() {
        8 => &[(COUNTERS_CLASS, COUNTERS_FOR_8)],
        _ => &[(COUNTERS_CLASS, COUNTERS), (STRINGS_CLASS, STRINGS)],
    };
    let is_defined = IS_DEFINED.swap(true, Relaxed);
    caught(env, |env| {
        for (name, bytes) in classes {
            let name = JNIString::new(name);
            if !is_defined {
                env.define_class(Some(&name), JClassLoader::null(), bytes)?;
            }
            env.call_static_method(&name, jni_str!("bind"), jni_sig!("()V"), &[])?;
        }
        Ok(())
    })
}
