//! JVMTI events, delivered to one handler with panics contained.

use std::ffi::{CStr, c_char, c_uchar, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::OnceLock;

use jni::Env;
use jvmti_bindings::mutf8;
use jvmti_bindings::sys::jni::JNIEnv;
use jvmti_bindings::sys::jvmti::{self, jvmtiEnv};

use crate::vm::{call, with_env};
use crate::{Result, Vm};

/// A class that is about to be defined or retransformed.
pub struct ClassFile<'a> {
    /// With slashes. A loader may define a class without saying its name.
    pub name: Option<&'a str>,
    pub bytes: &'a [u8],
    pub in_boot_loader: bool,
    /// The identity hash of its loader, or 0 for the boot loader.
    pub loader_hash: u32,
}

pub trait Events: Sync {
    fn vm_init(&self, env: &mut Env);
    fn vm_death(&self);
    /// Returns the bytes to use instead. Runs on the thread that loads the class.
    fn class_file(&self, class: &ClassFile) -> Option<Vec<u8>>;
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    VmInit,
    VmDeath,
    ClassFile,
}

static LISTENER: OnceLock<(Vm, &'static dyn Events)> = OnceLock::new();

/// Runs `body` so that a panic cannot unwind into the JVM. The panic hook has reported it.
#[inline(always)]
pub fn contain<T>(body: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(body)).ok()
}

impl Vm {
    /// Sets the process's one handler. No event arrives until it is enabled.
    pub fn listen(self, handler: &'static dyn Events) -> Result<()> {
        LISTENER.get_or_init(|| (self, handler));
        let mut callbacks = jvmti::jvmtiEventCallbacks::default();
        callbacks.VMInit = Some(on_vm_init);
        callbacks.VMDeath = Some(on_vm_death);
        callbacks.ClassFileLoadHook = Some(on_class_file);
        // SAFETY: the JVM copies the table, and no more of it than it knows.
        unsafe { call!(self, SetEventCallbacks, &callbacks, size_of_val(&callbacks) as i32) }
    }

    pub fn enable(self, event: Event, enabled: bool) -> Result<()> {
        let mode = if enabled { jvmti::JVMTI_ENABLE } else { jvmti::JVMTI_DISABLE };
        let event = match event {
            Event::VmInit => jvmti::JVMTI_EVENT_VM_INIT,
            Event::VmDeath => jvmti::JVMTI_EVENT_VM_DEATH,
            Event::ClassFile => jvmti::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
        };
        // SAFETY: a null thread means all threads.
        unsafe { call!(self, SetEventNotificationMode, mode, event, ptr::null_mut::<c_void>()) }
    }
}

fn dispatch(body: impl FnOnce(Vm, &dyn Events)) {
    if let Some(&(vm, handler)) = LISTENER.get() {
        contain(|| body(vm, handler));
    }
}

unsafe extern "system" fn on_vm_init(_: *mut jvmtiEnv, jni: *mut JNIEnv, _thread: *mut c_void) {
    // SAFETY: the JVM passes the current thread's environment.
    dispatch(|_, handler| unsafe { with_env(jni.cast(), |env| handler.vm_init(env)) });
}

unsafe extern "system" fn on_vm_death(_: *mut jvmtiEnv, _: *mut JNIEnv) {
    dispatch(|_, handler| handler.vm_death());
}

unsafe extern "system" fn on_class_file(
    _: *mut jvmtiEnv,
    _: *mut JNIEnv,
    _being_redefined: *mut c_void,
    loader: *mut c_void,
    name: *const c_char,
    _protection_domain: *mut c_void,
    length: i32,
    data: *const c_uchar,
    new_length: *mut i32,
    new_data: *mut *mut c_uchar,
) {
    if data.is_null() || length <= 0 {
        return;
    }
    dispatch(|vm, handler| {
        // SAFETY: the name, if any, and the bytes stay valid until this callback returns.
        let (name, bytes) = unsafe {
            (
                (!name.is_null()).then(|| CStr::from_ptr(name)),
                std::slice::from_raw_parts(data, length as usize),
            )
        };
        let name = name.and_then(|name| mutf8::decode_cstr_cow(name).ok());
        // SAFETY: the JVM passes a live reference to the loader, or null.
        let loader_hash = unsafe { vm.identity_hash(loader) };
        let class = ClassFile { name: name.as_deref(), bytes, in_boot_loader: loader.is_null(), loader_hash };
        let Some(woven) = handler.class_file(&class) else { return };
        let Ok(woven_length) = i32::try_from(woven.len()) else { return };
        let mut copy = ptr::null_mut();
        // SAFETY: the JVM frees the new bytes, so they must come from its allocator; the out-pointers are its own.
        unsafe {
            if call!(vm, Allocate, woven_length.into(), &mut copy).is_ok() {
                ptr::copy_nonoverlapping(woven.as_ptr(), copy, woven.len());
                *new_length = woven_length;
                *new_data = copy;
            }
        }
    });
}
