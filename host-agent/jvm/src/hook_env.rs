//! The arguments of a native hook, as the JVM passes them.
//!
//! These types cannot be made in Rust, so holding one proves that the JVM made it for the running
//! call. Any Java code can call a hook with any object, so each use checks the object's class,
//! unless the hook's Java signature already fixes it.

use std::marker::PhantomData;
use std::ptr;
use std::sync::OnceLock;

use jni::ids::{JFieldID, JMethodID};
use jni::objects::{JClass, JObject};
use jni::refs::Global;
use jni::sys::{self, jobject};
use jni::{Env, jni_sig, jni_str};

use crate::Result;
use crate::vm::with_env;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HookEnv<'call>(pub(crate) *mut sys::JNIEnv, pub(crate) PhantomData<&'call ()>);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HookRef<'call>(pub(crate) jobject, pub(crate) PhantomData<&'call ()>);

/// A hook's argument whose Java type is `Thread`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HookThread<'call>(HookRef<'call>);

/// A hook's argument whose Java type is `byte[]`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HookBytes<'call>(pub(crate) HookRef<'call>);

impl<'call> HookThread<'call> {
    pub fn as_ref(self) -> HookRef<'call> {
        self.0
    }
}

impl HookRef<'_> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }
}

struct Known {
    string: Global<JClass<'static>>,
    chars: Global<JClass<'static>>,
    to_string: JMethodID,
    thread_id: JFieldID,
    compact_string: Option<CompactString>,
}

/// From JDK 9 a string has bytes, and a `coder` that is 0 if they are Latin-1.
pub(crate) struct CompactString {
    pub value: JFieldID,
    pub coder: JFieldID,
}

static KNOWN: OnceLock<Known> = OnceLock::new();

/// Calls a JNI function. The caller's `unsafe` block answers for the arguments.
macro_rules! jni_call {
    ($env:expr, $version:ident . $function:ident $(, $argument:expr)*) => {
        ((**$env.0).$version.$function)($env.0 $(, $argument)*)
    };
}
pub(crate) use jni_call;

impl<'call> HookEnv<'call> {
    /// Looks up what hooks need, so that they never have to.
    pub fn prepare(env: &mut Env) -> Result<()> {
        let mut global = |name| env.find_class(name).and_then(|class| env.new_global_ref(class));
        let (string, chars) = (global(jni_str!("java/lang/String"))?, global(jni_str!("[C"))?);
        let to_string = env.get_method_id(
            jni_str!("java/lang/Object"),
            jni_str!("toString"),
            jni_sig!("()Ljava/lang/String;"),
        )?;
        let thread_id = env.get_field_id(jni_str!("java/lang/Thread"), jni_str!("tid"), jni_sig!("J"))?;
        let compact_string = crate::caught(env, |env| {
            let value = env.get_field_id(&string, jni_str!("value"), jni_sig!("[B"))?;
            Ok(CompactString { value, coder: env.get_field_id(&string, jni_str!("coder"), jni_sig!("B"))? })
        });
        KNOWN.get_or_init(|| Known {
            string,
            chars,
            to_string,
            thread_id,
            compact_string: compact_string.ok(),
        });
        Ok(())
    }

    /// The whole of JNI, for natives that are not hot. `body` also gets `argument` as an object.
    pub fn with_env<T>(self, argument: HookRef<'call>, body: impl FnOnce(&mut Env, &JObject) -> T) -> T {
        // SAFETY: both were made by the JVM for this call on this thread.
        unsafe {
            with_env(self.0, |env| {
                let argument = JObject::from_raw(env, argument.0);
                body(env, &argument)
            })
        }
    }

    /// What `Thread.getId` gives; 0 for a thread that is still being set up.
    #[inline]
    pub fn thread_id(self, HookThread(thread): HookThread) -> u64 {
        let Some(known) = KNOWN.get().filter(|_| !thread.is_null()) else { return 0 };
        // SAFETY: it is a thread, and threads have this field.
        unsafe { jni_call!(self, v1_1.GetLongField, thread.0, known.thread_id.into_raw()) as u64 }
    }

    #[inline(always)]
    fn is_instance(self, value: HookRef, class: impl FnOnce(&Known) -> &Global<JClass<'static>>) -> bool {
        // SAFETY: both references are live.
        !value.is_null()
            && KNOWN.get().is_some_and(|known| unsafe {
                jni_call!(self, v1_1.IsInstanceOf, value.0, class(known).as_raw())
            })
    }

    /// None if `value` is not a string.
    #[inline(always)]
    pub(crate) fn string_length(self, value: HookRef) -> Option<usize> {
        // SAFETY: it is a string.
        self.is_instance(value, |known| &known.string)
            .then(|| unsafe { jni_call!(self, v1_1.GetStringLength, value.0) } as usize)
    }

    #[inline(always)]
    pub(crate) fn compact_string_fields(self) -> Option<&'static CompactString> {
        KNOWN.get()?.compact_string.as_ref()
    }

    /// If `value` is a string, replaces `units` with its first `limit` UTF-16 units and returns true.
    #[inline]
    pub fn read_string(self, value: HookRef, limit: usize, units: &mut Vec<u16>) -> bool {
        let Some(length) = self.string_length(value) else { return false };
        // SAFETY: it is a string of that length.
        unsafe { self.read_units(value, length, limit, units) };
        true
    }

    /// # Safety
    /// `string` is a string of `length` UTF-16 units.
    #[inline]
    pub(crate) unsafe fn read_units(
        self,
        string: HookRef,
        length: usize,
        limit: usize,
        units: &mut Vec<u16>,
    ) {
        // SAFETY: by the contract above, the region lies inside it.
        unsafe {
            fill(units, length as i32, limit, |length, out| {
                jni_call!(self, v1_2.GetStringRegion, string.0, 0, length, out)
            });
        }
    }

    /// As [`Self::read_string`], for a `char[]`.
    pub fn read_chars(self, value: HookRef, limit: usize, units: &mut Vec<u16>) -> bool {
        let is_chars = self.is_instance(value, |known| &known.chars);
        if is_chars {
            // SAFETY: it is a char array, and the region lies inside it.
            unsafe {
                let length = jni_call!(self, v1_1.GetArrayLength, value.0);
                fill(units, length, limit, |length, out| {
                    jni_call!(self, v1_1.GetCharArrayRegion, value.0, 0, length, out)
                });
            }
        }
        is_chars
    }

    /// Runs the application's `toString`; null gives null. If it throws, the exception is swallowed.
    pub fn call_to_string(self, value: HookRef<'call>) -> Option<HookRef<'call>> {
        if value.is_null() {
            return Some(value);
        }
        let to_string = KNOWN.get()?.to_string.into_raw();
        // SAFETY: every object has this method, which takes no arguments.
        unsafe {
            let text = jni_call!(self, v1_1.CallObjectMethodA, value.0, to_string, ptr::null());
            if jni_call!(self, v1_2.ExceptionCheck) {
                jni_call!(self, v1_1.ExceptionClear);
                return None;
            }
            Some(HookRef(text, PhantomData))
        }
    }
}

/// # Safety
/// `copy` writes as many units as it is told to.
#[inline]
unsafe fn fill(units: &mut Vec<u16>, length: i32, limit: usize, copy: impl FnOnce(i32, *mut u16)) {
    let length = (length as usize).min(limit);
    units.clear();
    units.reserve(length);
    copy(length as i32, units.as_mut_ptr());
    // SAFETY: by the contract above.
    unsafe { units.set_len(length) };
}
