//! The private fields of `java.lang.Thread`, and through them the kernel's thread.

use std::ffi::c_void;
use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::ptr;
use std::sync::OnceLock;

use jni::ids::JFieldID;
use jni::objects::JObject;
use jni::refs::Global;
use jni::sys::{JNIEnv, jobject};
use jni::{Env, NativeMethod, jni_sig, jni_str};

use super::layout::{Layout, symbol};
use crate::vm::{call, with_env};
use crate::{Error, Result, ThreadState, Vm, contain};

/// From this release a platform thread keeps its status in an object of its own.
const FIRST_WITH_HOLDER: u32 = 19;

/// Its methods are for references to threads, as JVMTI hands them out.
#[derive(Clone, Copy)]
pub struct ThreadFields {
    vm: Vm,
    id: JFieldID,
    /// The address of HotSpot's `JavaThread`; 0 once the thread has ended.
    address: JFieldID,
    holder: Option<JFieldID>,
    status: JFieldID,
    os_thread: usize,
    os_thread_id: usize,
}

/// A thread's state, for a few nanoseconds. JVMTI first searches the list of all threads.
pub struct StatusField {
    holder: Global<JObject<'static>>,
    field: JFieldID,
}

impl StatusField {
    pub fn read(&self, env: &Env) -> ThreadState {
        let raw = env.get_raw();
        // SAFETY: the object has this field, which holds JVMTI's state bits.
        ThreadState(unsafe { ((**raw).v1_1.GetIntField)(raw, self.holder.as_raw(), self.field.into_raw()) })
    }
}

impl ThreadFields {
    pub fn find(vm: Vm, env: &mut Env) -> Result<Self> {
        let layout = Layout::of(vm)?;
        let (thread, holder_class) = (jni_str!("java/lang/Thread"), jni_str!("java/lang/Thread$FieldHolder"));
        let has_holder = vm.release() >= FIRST_WITH_HOLDER;
        let holder = has_holder.then(|| {
            env.get_field_id(thread, jni_str!("holder"), jni_sig!("Ljava/lang/Thread$FieldHolder;"))
        });
        Ok(Self {
            vm,
            holder: holder.transpose()?,
            id: env.get_field_id(thread, jni_str!("tid"), jni_sig!("J"))?,
            address: env.get_field_id(thread, jni_str!("eetop"), jni_sig!("J"))?,
            status: env.get_field_id(
                if has_holder { holder_class } else { thread },
                jni_str!("threadStatus"),
                jni_sig!("I"),
            )?,
            os_thread: layout.field(&["JavaThread", "Thread"], "_osthread")?,
            os_thread_id: layout.field(&["OSThread"], "_thread_id")?,
        })
    }

    /// `Thread.getId()`
    pub fn id(&self, env: &Env, thread: &JObject) -> i64 {
        long_field(env, thread, self.id)
    }

    /// For a platform thread.
    pub fn status(&self, env: &mut Env, thread: &JObject) -> Result<StatusField> {
        let holder = match self.holder {
            // SAFETY: threads have this field, and the JVM hands over a local reference.
            Some(field) => unsafe {
                let raw = env.get_raw();
                let local = JObject::from_raw(
                    env,
                    ((**raw).v1_1.GetObjectField)(raw, thread.as_raw(), field.into_raw()),
                );
                let global = env.new_global_ref(&local);
                env.delete_local_ref(local);
                global?
            },
            None => env.new_global_ref(thread)?,
        };
        if holder.is_null() {
            return Err(Error::Missing("status for a thread that is still attaching".into()));
        }
        Ok(StatusField { holder, field: self.status })
    }

    /// The kernel's id of each platform thread; None for one that has ended.
    pub fn os_ids<'a>(
        &self,
        env: &Env,
        threads: impl IntoIterator<Item = &'a JObject<'a>>,
    ) -> Vec<Option<i32>> {
        let mut pipe = None;
        let os_id = |thread| {
            let pipe = pipe.get_or_insert_with(std::io::pipe).as_mut().ok()?;
            let address = long_field(env, thread, self.address) as usize;
            let os_thread = usize::from_ne_bytes(copy_through(pipe, address + self.os_thread)?);
            let id = i32::from_ne_bytes(copy_through(pipe, os_thread.checked_add(self.os_thread_id)?)?);
            // The field is cleared before the structures are freed, so they were whole when read.
            (long_field(env, thread, self.address) as usize == address).then_some(id)
        };
        threads.into_iter().map(os_id).collect()
    }

    pub fn current<'local>(&self, env: &mut Env<'local>) -> Result<JObject<'local>> {
        let mut thread = ptr::null_mut();
        // SAFETY: on success the JVM hands over a local reference.
        unsafe {
            call!(self.vm, GetCurrentThread, &mut thread)?;
            Ok(JObject::from_raw(env, thread.cast()))
        }
    }

    pub(super) fn address(&self, env: &Env, thread: &JObject) -> usize {
        long_field(env, thread, self.address) as usize
    }

    /// Has `renamed` called after each `Thread.setName` that reaches the JVM, for good.
    ///
    /// From JDK 17 the JVM prints a warning unless this is called under a method of the boot loader.
    pub fn watch_renames(&self, env: &mut Env, renamed: fn(&mut Env, &JObject)) -> Result<()> {
        type SetName = unsafe extern "system" fn(*mut JNIEnv, jobject, jobject);
        type Renamed = fn(&mut Env, &JObject);
        static RENAMES: OnceLock<(SetName, Renamed)> = OnceLock::new();

        unsafe extern "system" fn set_native_name(raw: *mut JNIEnv, thread: jobject, name: jobject) {
            let Some(&(original, renamed)) = RENAMES.get() else { return };
            // SAFETY: these are the arguments of the native method that this one stands in for.
            unsafe {
                contain(|| {
                    with_env(raw, |env| {
                        let thread = JObject::from_raw(env, thread);
                        renamed(env, &thread);
                    })
                });
                original(raw, thread, name);
            }
        }

        let original = symbol(self.vm, "JVM_SetNativeThreadName")?;
        // SAFETY: both functions have the signature of `Thread.setNativeName`.
        unsafe {
            RENAMES.get_or_init(|| (std::mem::transmute::<usize, SetName>(original), renamed));
            let (name, signature) = (jni_str!("setNativeName"), jni_str!("(Ljava/lang/String;)V"));
            let method = NativeMethod::from_raw_parts(name, signature, set_native_name as *mut c_void);
            Ok(env.register_native_methods(jni_str!("java/lang/Thread"), &[method])?)
        }
    }
}

/// 0 for null, which events pass for a thread that is attaching and has no `Thread` yet.
fn long_field(env: &Env, thread: &JObject, field: JFieldID) -> i64 {
    if thread.is_null() {
        return 0;
    }
    let raw = env.get_raw();
    // SAFETY: threads have this field.
    unsafe { ((**raw).v1_1.GetLongField)(raw, thread.as_raw(), field.into_raw()) }
}

/// Reads memory that may have just been unmapped: the kernel answers that with an error, not a fault.
fn copy_through<const N: usize>(
    (reader, writer): &mut (PipeReader, PipeWriter),
    address: usize,
) -> Option<[u8; N]> {
    // SAFETY: the kernel checks the address.
    let written = unsafe { libc::write(writer.as_raw_fd(), address as *const c_void, N) };
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes[..usize::try_from(written).ok()?]).ok()?;
    (written as usize == N).then_some(bytes)
}
