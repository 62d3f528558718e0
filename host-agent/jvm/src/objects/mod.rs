//! Reading the application's objects, whatever their classes, without running its code unasked.
//!
//! JNI trusts its caller to pair each field and method with an object of the right class. Here the
//! pairing is checked, against class metadata that is read once.

mod arrays;
mod class;
mod identities;
mod members;
mod strings;
mod weak;

use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use jni::Env;
use jni::objects::JObject;
use jni::refs::Global;
use jni::strings::JNIString;
use jni::sys::{self, jobject};

pub use self::class::{ClassInfo, Typed};
pub use self::identities::{Identities, MAX_IDENTITIES};
pub use self::members::{Field, Method, Thrown};
pub use self::strings::{JavaString, Latin1};
use crate::hook_env::jni_call;
use crate::vm::{call, with_env};
use crate::{Error, HookEnv, HookRef, Result, Vm};

/// A frame has room for 16 references unannounced; -Xcheck:jni warns of more.
const ANNOUNCE_AT: usize = 8;
/// About the most that HotSpot accepts. It sets nothing aside for them.
const ANNOUNCED: i32 = 65_000;

/// The current thread's way to objects. What it hands out lives until its JNI frame ends.
pub struct Objects<'call> {
    vm: Vm,
    env: HookEnv<'call>,
    made: Cell<usize>,
    known_text: Option<Latin1<'call>>,
}

/// A reference that is not null.
#[derive(Clone, Copy, Debug)]
pub struct Object<'call>(NonNull<sys::_jobject>, PhantomData<&'call ()>);

#[derive(Clone, Copy, Debug)]
pub enum JavaValue<'call> {
    /// Also the result of a `void` method.
    Null,
    Bool(bool),
    Char(u16),
    /// Also a `byte` or a `short`.
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Object<'call>),
}

impl<'call> HookRef<'call> {
    pub const NULL: Self = Self(ptr::null_mut(), PhantomData);

    #[inline]
    pub fn object(self) -> Option<Object<'call>> {
        NonNull::new(self.0).map(|raw| Object(raw, PhantomData))
    }
}

impl<'call> Object<'call> {
    fn raw(self) -> jobject {
        self.0.as_ptr()
    }

    pub fn hook_ref(self) -> HookRef<'call> {
        HookRef(self.raw(), PhantomData)
    }
}

impl<'call> From<Option<Object<'call>>> for JavaValue<'call> {
    #[inline]
    fn from(object: Option<Object<'call>>) -> Self {
        object.map_or(Self::Null, Self::Object)
    }
}

impl<'call> Objects<'call> {
    #[inline]
    pub fn in_hook(vm: Vm, env: HookEnv<'call>) -> Self {
        Self { vm, env, made: Cell::new(0), known_text: None }
    }

    /// Runs `body` in a frame of its own.
    pub fn with<T>(vm: Vm, env: &mut Env, body: impl for<'frame> FnOnce(&Objects<'frame>) -> T) -> Result<T> {
        env.with_local_frame(32, |env| Ok(body(&Objects::in_hook(vm, HookEnv(env.get_raw(), PhantomData)))))
    }

    pub fn vm(&self) -> Vm {
        self.vm
    }

    /// The whole of JNI, in a frame of its own. `body` cannot hold this, nor so make an [`Object`] there.
    pub fn with_env<T>(&self, body: impl FnOnce(&mut Env) -> Result<T> + Send) -> Result<T> {
        // SAFETY: this is the current thread's environment.
        unsafe { with_env(self.env.0, |env| crate::caught(env, body)) }
    }

    /// A reference of the `jni` crate as an object of this frame. None for null.
    pub fn adopt(&self, object: &JObject) -> Option<Object<'call>> {
        // SAFETY: the reference is live or null.
        unsafe { self.made(jni_call!(self.env, v1_2.NewLocalRef, object.as_raw())) }
    }

    /// A reference that outlives this frame.
    pub fn keep(&self, object: Object<'call>) -> Result<Global<JObject<'static>>> {
        // SAFETY: this is the current thread's environment, and the reference is live.
        unsafe { with_env(self.env.0, |env| Ok(env.new_global_ref(JObject::from_raw(env, object.raw()))?)) }
    }

    /// How many references have been made in this frame.
    pub fn references_made(&self) -> usize {
        self.made.get()
    }

    /// # Safety
    /// `raw` is null or a new local reference in this frame, and no exception is pending.
    #[inline]
    unsafe fn made(&self, raw: jobject) -> Option<Object<'call>> {
        let object = Object(NonNull::new(raw)?, PhantomData);
        self.made.set(self.made.get() + 1);
        if self.made.get() == ANNOUNCE_AT {
            // SAFETY: HotSpot's frames grow by themselves, so a refusal here has no effect.
            unsafe { jni_call!(self.env, v1_2.EnsureLocalCapacity, ANNOUNCED) };
        }
        Some(object)
    }

    pub fn is_same(&self, left: Object<'call>, right: Object<'call>) -> bool {
        // SAFETY: both references are live.
        unsafe { jni_call!(self.env, v1_1.IsSameObject, left.raw(), right.raw()) }
    }

    /// What `System.identityHashCode` gives.
    #[inline]
    pub fn identity_hash(&self, object: Object<'call>) -> i32 {
        let mut hash = 0;
        // SAFETY: the reference is live.
        let _ = unsafe { call!(self.vm, GetObjectHashCode, object.raw().cast(), &mut hash) };
        hash
    }

    pub fn new_string(&self, text: &str) -> Result<Object<'call>> {
        let text = JNIString::new(text);
        // SAFETY: the text is NUL-terminated modified UTF-8.
        unsafe {
            let string = jni_call!(self.env, v1_1.NewStringUTF, text.as_ptr());
            jni_call!(self.env, v1_1.ExceptionClear);
            self.made(string).ok_or_else(|| Error::Missing("room for a string".into()))
        }
    }

    /// For JVMTI. It is null where that will do.
    fn current_thread(&self) -> *mut c_void {
        let thread = self.vm.or_current(ptr::null_mut());
        // SAFETY: it is null or a new local reference.
        unsafe { self.made(thread.cast()) };
        thread
    }

    /// Of the current thread.
    pub fn frame_count(&self) -> Option<usize> {
        let mut count = 0;
        // SAFETY: the thread and the out-pointer are valid.
        unsafe { call!(self.vm, GetFrameCount, self.current_thread(), &mut count) }
            .ok()
            .map(|()| count as usize)
    }

    /// The method `depth` frames below the current one.
    fn caller(&self, depth: i32) -> Result<*mut c_void> {
        let (mut method, mut location) = (ptr::null_mut(), 0);
        // SAFETY: the thread and the out-pointers are valid.
        unsafe {
            call!(self.vm, GetFrameLocation, self.current_thread(), depth, &mut method, &mut location)
        }?;
        Ok(method)
    }

    pub fn caller_name(&self, depth: i32) -> Result<String> {
        let mut name = ptr::null_mut();
        // SAFETY: a method on this thread's stack is loaded, and the JVM hands over a string.
        unsafe {
            call!(self.vm, GetMethodName, self.caller(depth)?, &mut name, ptr::null_mut(), ptr::null_mut())?;
            Ok(self.vm.take_string(name))
        }
    }

    pub fn caller_class(&self, depth: i32) -> Result<Object<'call>> {
        let mut class = ptr::null_mut();
        // SAFETY: a method on this thread's stack is loaded.
        unsafe {
            call!(self.vm, GetMethodDeclaringClass, self.caller(depth)?, &mut class)?;
            self.made(class.cast()).ok_or_else(|| Error::Missing("class there".into()))
        }
    }

    /// None is the boot loader.
    pub fn loader_of(&self, class: Object<'call>) -> Result<Option<Object<'call>>> {
        let mut loader = ptr::null_mut();
        // SAFETY: the JVM checks that it is a class, and hands over a local reference.
        unsafe {
            call!(self.vm, GetClassLoader, class.raw().cast(), &mut loader)?;
            Ok(self.made(loader.cast()))
        }
    }

    /// A class of the boot loader, by its name with slashes. It is initialised.
    pub fn jdk_class(&self, name: &str) -> Result<Object<'call>> {
        let encoded = JNIString::new(name);
        // SAFETY: the name is NUL-terminated modified UTF-8.
        unsafe {
            let class = jni_call!(self.env, v1_1.FindClass, encoded.as_ptr());
            jni_call!(self.env, v1_1.ExceptionClear);
            self.made(class).ok_or_else(|| Error::Missing(name.into()))
        }
    }
}
