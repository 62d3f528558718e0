//! The thread on which the JVM loads an agent while it runs.

use std::ffi::c_void;
use std::ptr;

use jni::Env;
use jni::sys::{JNI_OK, JNI_VERSION_1_8, JavaVM};

use crate::vm::with_env;
use crate::{Error, Result};

/// Runs `body` with the current thread's JNI. It makes no JVMTI environment, since one is never given back.
///
/// # Safety
/// `java_vm` is the pointer that the JVM passed to an entry point.
pub unsafe fn with_current_thread<T>(java_vm: *mut JavaVM, body: impl FnOnce(&mut Env) -> T) -> Result<T> {
    let mut raw: *mut c_void = ptr::null_mut();
    // SAFETY: the caller vouches for the pointer, and GetEnv gives the current thread's environment.
    unsafe {
        match ((**java_vm).v1_2.GetEnv)(java_vm, &mut raw, JNI_VERSION_1_8) {
            JNI_OK => Ok(with_env(raw.cast(), body)),
            _ => Err(Error::Missing("JNI on this thread".into())),
        }
    }
}
