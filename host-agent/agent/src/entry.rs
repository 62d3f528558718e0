//! Where the JVM calls in. Every entry point returns success: a failure would abort the JVM, or
//! unload this library under its own threads.
#![allow(unsafe_code, reason = "the JVM finds entry points by their unmangled names")]

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use anyhow::Result;
use jni::sys::{JNI_OK, JavaVM};
use sandweft_collect::sampler::Profiler;
use sandweft_collect::{THREAD_PREFIX, calls};
use sandweft_jvm::{
    Calls, Capability, ClassFile, Env, Event, Events, HookEnv, HookRef, Vm, contain, with_current_thread,
};
use sandweft_model::control::OPEN_CONTROL;

use crate::agent::{self, Agent, OnProblem};
use crate::hooks_class::{self, Owner};
use crate::{control, logger, weaving};

/// The one JVMTI environment, however many times we are loaded.
static VM: OnceLock<Vm> = OnceLock::new();
/// A process forked from the JVM has our memory but none of our threads.
static JVM_PID: OnceLock<u32> = OnceLock::new();
/// The options of each `-agentpath`, kept until the JVM can run Java code.
static LAUNCH_OPTIONS: parking_lot::Mutex<Vec<String>> = parking_lot::Mutex::new(Vec::new());

fn guarded(body: impl FnOnce() -> Result<()>) {
    contain(|| {
        logger::install();
        if let Err(error) = body() {
            log::error!("not started: {error:#}");
        }
    });
}

fn connect(make: impl FnOnce() -> sandweft_jvm::Result<Vm>) -> Result<Vm> {
    if let Some(&vm) = VM.get() {
        return Ok(vm);
    }
    #[cfg(linker_script)]
    crate::relocations::release();
    let vm = make()?;
    // Rules can arrive at any time. Asked for late, this costs the JVM all its compiled code.
    vm.require(Capability::Retransform)?;
    vm.listen(&Listener)?;
    vm.enable(Event::VmDeath, true)?;
    JVM_PID.get_or_init(std::process::id);
    // SAFETY: the handler is a plain function, and the JVM never unloads a library that started.
    unsafe { libc::atexit(at_exit) };
    Ok(*VM.get_or_init(|| vm))
}

/// `-agentpath`
#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnLoad(java_vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    guarded(|| {
        // SAFETY: the JVM passes itself, and either null or a NUL-terminated string.
        let (vm, options) = unsafe { (connect(|| Vm::from_raw(java_vm))?, read_options(options)) };
        LAUNCH_OPTIONS.lock().push(options);
        Ok(vm.enable(Event::VmInit, true)?)
    });
    JNI_OK
}

/// The attach mechanism: the `sandweft` command, `jcmd` or the JDK's attach API.
#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnAttach(
    java_vm: *mut JavaVM,
    options: *const c_char,
    _: *mut c_void,
) -> i32 {
    // SAFETY: the JVM passes itself, and either null or a NUL-terminated string.
    guarded(|| unsafe { with_current_thread(java_vm, |env| attach(env, read_options(options)))? });
    JNI_OK
}

/// # Safety
/// `options` is null or a NUL-terminated string.
unsafe fn read_options(options: *const c_char) -> String {
    // SAFETY: by the contract above.
    let options = (!options.is_null()).then(|| unsafe { CStr::from_ptr(options) });
    options.unwrap_or_default().to_string_lossy().into_owned()
}

fn attach(env: &mut Env, options: String) -> Result<()> {
    if let Owner::AnotherCopy = hooks_class::define(env) {
        return Ok(hooks_class::start_owner(env, &options)?);
    }
    let vm = connect(|| Vm::of(env))?;
    if options == OPEN_CONTROL {
        return start(vm, env, &options);
    }
    // The hooks can be bound only once the entry point has returned.
    let later = move |env: &mut Env| guarded(|| start(vm, env, &options));
    Ok(vm.spawn(env, &format!("{THREAD_PREFIX}start"), later).inspect_err(|_| env.exception_clear())?)
}

/// The jar's launcher, or another copy of this library.
#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_start<'call>(
    env: HookEnv<'call>,
    _: HookRef,
    options: HookRef<'call>,
) {
    guarded(|| {
        env.with_env(options, |env, options| {
            let options = env.text(options)?;
            start(connect(|| Vm::of(env))?, env, &options)
        })
    });
}

fn start(vm: Vm, env: &mut Env, options: &str) -> Result<()> {
    let started = calls::suppressed(|| match options {
        OPEN_CONTROL => control::open(vm, env),
        _ => agent::start(vm, env, options, OnProblem::Log),
    });
    env.exception_clear();
    started
}

/// The JVM skips VMDeath when `main` dies with the heap full.
extern "C" fn at_exit() {
    contain(finish);
}

fn finish() {
    if JVM_PID.get() == Some(&std::process::id()) {
        Profiler::jvm_is_exiting();
        control::jvm_is_exiting();
        Agent::running().inspect(|agent| agent.finish());
    }
}

struct Listener;

impl Events for Listener {
    fn vm_init(&self, env: &mut Env) {
        let Some(&vm) = VM.get() else { return };
        for options in std::mem::take(&mut *LAUNCH_OPTIONS.lock()) {
            guarded(|| match hooks_class::define(env) {
                Owner::ThisLibrary => start(vm, env, &options),
                Owner::AnotherCopy => Ok(hooks_class::start_owner(env, &options)?),
            });
        }
    }

    fn vm_death(&self) {
        finish();
    }

    fn class_file(&self, class: &ClassFile) -> Option<Vec<u8>> {
        weaving::weave(class)
    }
}
