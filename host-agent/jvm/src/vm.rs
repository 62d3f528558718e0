//! The JVMTI environment, and the memory that it hands out.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};

use jni::objects::JObject;
use jni::sys::{self, JNI_OK};
use jni::{AttachGuard, Env};
use jvmti_bindings::mutf8;
use jvmti_bindings::sys::jvmti;

use crate::{Error, Result};

/// Calls a JVMTI function. The caller's `unsafe` block answers for the arguments.
macro_rules! call {
    ($vm:expr, $function:ident $(, $argument:expr)* $(,)?) => {{
        let environment = $vm.jvmti();
        let code = match (*(*environment).functions).$function {
            Some(function) => function(environment $(, $argument)*),
            None => jvmti_bindings::sys::jvmti::jvmtiError::NOT_AVAILABLE,
        };
        if code == jvmti_bindings::sys::jvmti::jvmtiError::NONE {
            Ok(())
        } else {
            Err($crate::Error::Jvmti { function: stringify!($function), code })
        }
    }};
}
pub(crate) use call;

/// The JVM that loaded us, with our JVMTI environment in it.
#[derive(Clone, Copy)]
pub struct Vm {
    java_vm: NonNull<sys::JavaVM>,
    jvmti: NonNull<jvmti::jvmtiEnv>,
}

// SAFETY: both pointers may be used from any thread, and the environment is never disposed.
unsafe impl Send for Vm {}
// SAFETY: as above; the JVM does its own locking.
unsafe impl Sync for Vm {}

#[derive(Clone, Copy, Debug)]
pub enum Capability {
    LineNumbers,
    Retransform,
    ThreadCpuTime,
    Bytecodes,
    Tags,
}

impl Vm {
    /// Makes a new JVMTI environment.
    ///
    /// # Safety
    /// `java_vm` is the pointer that the JVM passed to an entry point.
    pub unsafe fn from_raw(java_vm: *mut sys::JavaVM) -> Result<Self> {
        let missing = || Error::Missing("JVMTI 1.2".into());
        let java_vm = NonNull::new(java_vm).ok_or_else(missing)?;
        let mut environment: *mut c_void = ptr::null_mut();
        // SAFETY: the caller vouches for the pointer, and GetEnv works in every phase.
        let status = unsafe {
            ((**java_vm.as_ptr()).v1_2.GetEnv)(java_vm.as_ptr(), &mut environment, jvmti::JVMTI_VERSION_1_2)
        };
        let jvmti = NonNull::new(environment.cast()).filter(|_| status == JNI_OK).ok_or_else(missing)?;
        Ok(Self { java_vm, jvmti })
    }

    /// Makes a new JVMTI environment in the JVM that the thread is attached to.
    pub fn of(env: &Env) -> Result<Self> {
        // SAFETY: the pointer comes from the JVM itself.
        unsafe { Self::from_raw(env.get_java_vm()?.get_raw()) }
    }

    pub(crate) fn jvmti(self) -> *mut jvmti::jvmtiEnv {
        self.jvmti.as_ptr()
    }

    pub(crate) fn java_vm(self) -> *mut sys::JavaVM {
        self.java_vm.as_ptr()
    }

    /// The JDK's feature release, such as 8 or 25.
    pub fn release(self) -> u32 {
        let mut version = 0;
        // SAFETY: the out-pointer is valid; on failure the version stays 0, which reads as 8.
        let _ = unsafe { call!(self, GetVersionNumber, &mut version) };
        // JVMTI was numbered 1.x up to JDK 8, and after the JDK since.
        ((version as u32 >> 16) & 0xfff).max(8)
    }

    pub fn require(self, capability: Capability) -> Result<()> {
        let mut wanted = jvmti::jvmtiCapabilities::default();
        match capability {
            Capability::LineNumbers => wanted.set_can_get_line_numbers(true),
            Capability::Retransform => wanted.set_can_retransform_classes(true),
            Capability::ThreadCpuTime => wanted.set_can_get_thread_cpu_time(true),
            Capability::Bytecodes => {
                wanted.set_can_get_bytecodes(true);
                wanted.set_can_get_constant_pool(true);
            }
            Capability::Tags => {
                wanted.set_can_tag_objects(true);
                wanted.set_can_generate_object_free_events(true);
            }
        }
        // SAFETY: the struct outlives the call.
        unsafe { call!(self, AddCapabilities, &wanted) }
    }

    /// A property as the JVM was started with it; `System.setProperty` does not show here.
    pub fn system_property(self, _attached: &Env, name: &CStr) -> Option<String> {
        let mut value = ptr::null_mut();
        // SAFETY: the name is NUL-terminated, and on success the JVM hands over a string.
        unsafe {
            call!(self, GetSystemProperty, name.as_ptr(), &mut value).ok()?;
            Some(self.take_string(value))
        }
    }

    /// # Safety
    /// `text` is null, or a string that this environment allocated and nothing else will free.
    pub(crate) unsafe fn take_string(self, text: *mut c_char) -> String {
        if text.is_null() {
            return String::new();
        }
        // SAFETY: by the contract above.
        unsafe {
            let decoded = decode(CStr::from_ptr(text));
            let _ = call!(self, Deallocate, text.cast());
            decoded
        }
    }

    /// # Safety
    /// `items` is null, or `count` values that this environment allocated and nothing else will free.
    pub(crate) unsafe fn take_array<T: Copy>(self, items: *mut T, count: i32) -> Vec<T> {
        if items.is_null() {
            return Vec::new();
        }
        // SAFETY: by the contract above.
        unsafe {
            let copy = std::slice::from_raw_parts(items, count as usize).to_vec();
            let _ = call!(self, Deallocate, items.cast());
            copy
        }
    }

    /// # Safety
    /// As [`Self::take_array`], and the values are new local references in the frame of `env`.
    pub(crate) unsafe fn take_objects<'local>(
        self,
        env: &mut Env<'local>,
        references: *mut *mut c_void,
        count: i32,
    ) -> Vec<JObject<'local>> {
        // SAFETY: by the contract above.
        unsafe {
            announce_references(env.get_raw(), count);
            let references = self.take_array(references, count);
            references.into_iter().map(|reference| JObject::from_raw(env, reference.cast())).collect()
        }
    }
}

/// Only -Xcheck:jni cares. It warns at the first JNI call after references that the frame did not announce,
/// and the `jni` crate would make a call of its own before this one.
///
/// # Safety
/// `raw` is the current thread's JNI environment, and no exception is pending.
pub(crate) unsafe fn announce_references(raw: *mut sys::JNIEnv, count: i32) {
    /// The check ignores a number that is no more than every frame has.
    const UNANNOUNCED: i32 = 32;
    // SAFETY: by the contract above. HotSpot's frames grow by themselves, so a refusal has no effect.
    unsafe { ((**raw).v1_2.EnsureLocalCapacity)(raw, count + UNANNOUNCED) };
}

/// The JVM's strings are modified UTF-8, except for those from the command line, which are as typed.
fn decode(text: &CStr) -> String {
    text.to_str().map_or_else(|_| mutf8::decode_cstr_lossy(text), str::to_owned)
}

/// Runs `body` with the `jni` crate's view of the current thread.
///
/// # Safety
/// `raw` is the current thread's JNI environment.
pub(crate) unsafe fn with_env<T>(raw: *mut sys::JNIEnv, body: impl FnOnce(&mut Env) -> T) -> T {
    // SAFETY: by the contract above; the guard does not outlive this call.
    let mut guard = unsafe { AttachGuard::from_unowned(raw) };
    body(guard.borrow_env_mut())
}
