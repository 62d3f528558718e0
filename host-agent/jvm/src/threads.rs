//! The application's threads and their stacks, and attaching threads of our own.

use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::OnceLock;

use jni::ids::JFieldID;
use jni::objects::{JObject, JString};
use jni::sys::{JNI_OK, JNI_VERSION_1_8, JavaVMAttachArgs};
use jni::{Env, jni_sig, jni_str};
use jvmti_bindings::sys::jvmti;

use crate::vm::{call, with_env};
use crate::{Error, MethodId, Result, Vm, caught};

/// Laid out as `jvmtiFrameInfo`, so that the JVM fills it in place.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Frame {
    pub method: MethodId,
    pub bytecode_index: i64,
}

const _: () = assert!(size_of::<Frame>() == size_of::<jvmti::jvmtiFrameInfo>());

/// JVMTI's thread state bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadState(pub(crate) i32);

impl ThreadState {
    /// The name of the matching `java.lang.Thread.State`.
    pub fn name(self) -> &'static str {
        let has = |bit| self.0 & bit != 0;
        if has(jvmti::JVMTI_THREAD_STATE_TERMINATED) {
            "TERMINATED"
        } else if !has(jvmti::JVMTI_THREAD_STATE_ALIVE) {
            "NEW"
        } else if has(jvmti::JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) {
            "BLOCKED"
        } else if has(jvmti::JVMTI_THREAD_STATE_WAITING_INDEFINITELY) {
            "WAITING"
        } else if has(jvmti::JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT) {
            "TIMED_WAITING"
        } else {
            "RUNNABLE"
        }
    }

    pub fn is_runnable(self) -> bool {
        self.0 & jvmti::JVMTI_THREAD_STATE_RUNNABLE != 0
    }

    pub fn is_alive(self) -> bool {
        self.0 & jvmti::JVMTI_THREAD_STATE_ALIVE != 0
    }
}

const FIRST_WITH_VIRTUAL_THREADS: u32 = 19;

/// `Thread.name`. Finding the class by its name could run the application's class loader.
fn name_field(env: &mut Env, thread: &JObject) -> Result<JFieldID> {
    static FIELD: OnceLock<JFieldID> = OnceLock::new();
    if thread.is_null() {
        return Err(Error::Missing("name for a thread that is still attaching".into()));
    } else if let Some(&field) = FIELD.get() {
        return Ok(field);
    }
    let mut lineage = vec![env.get_object_class(thread)?];
    while let Some(superclass) = env.get_superclass(&lineage[lineage.len() - 1])? {
        lineage.push(superclass);
    }
    let [.., thread_class, _object] = &lineage[..] else { return Err(Error::Missing("thread there".into())) };
    let field = env.get_field_id(thread_class, jni_str!("name"), jni_sig!("Ljava/lang/String;"))?;
    Ok(*FIELD.get_or_init(|| field))
}

impl Vm {
    /// Starts a daemon thread that is attached to the JVM for as long as `body` runs.
    ///
    /// It joins the system thread group: in the main group it would change `Thread.activeCount()`.
    pub fn spawn(
        self,
        env: &mut Env,
        name: &str,
        body: impl FnOnce(&mut Env) + Send + 'static,
    ) -> Result<()> {
        let group = env.with_local_frame(8, |env| {
            let (mut count, mut groups) = (0, ptr::null_mut());
            // SAFETY: on success the JVM hands over an array of new local references.
            let groups = unsafe {
                call!(self, GetTopThreadGroups, &mut count, &mut groups)?;
                self.take_objects(env, groups, count)
            };
            let system = groups.first().ok_or_else(|| Error::Missing("system thread group".into()))?;
            Ok::<_, Error>(env.new_global_ref(system)?)
        })?;
        let java_name = CString::new(name).unwrap_or_default();
        let attached = move || {
            let java_vm = self.java_vm();
            let mut arguments = JavaVMAttachArgs {
                version: JNI_VERSION_1_8,
                name: java_name.as_ptr().cast_mut(),
                group: group.as_raw(),
            };
            let mut raw: *mut c_void = ptr::null_mut();
            // SAFETY: this thread is new and so not yet attached; it detaches after its last JNI call.
            unsafe {
                let attach = (**java_vm).v1_4.AttachCurrentThreadAsDaemon;
                if attach(java_vm, &mut raw, (&raw mut arguments).cast()) != JNI_OK {
                    log::warn!("the JVM refused the thread {java_name:?}");
                    // Dropping it would try to attach again.
                    std::mem::forget(group);
                    return;
                }
                drop(group);
                crate::contain(|| with_env(raw.cast(), body));
                // Detaching would hand it to the application's handler of uncaught exceptions.
                with_env(raw.cast(), |env| env.exception_clear());
                ((**java_vm).v1_1.DetachCurrentThread)(java_vm);
            }
        };
        std::thread::Builder::new()
            .name(name.into())
            .spawn(attached)
            .map_err(|error| Error::Missing(format!("room for another thread: {error}")))?;
        Ok(())
    }

    /// All live platform threads, each with its `Thread.getId()`, which is never reused.
    pub fn threads<'local>(self, env: &mut Env<'local>) -> Result<Vec<(i64, JObject<'local>)>> {
        let id_field = env.get_field_id(jni_str!("java/lang/Thread"), jni_str!("tid"), jni_sig!("J"))?;
        let (mut count, mut threads) = (0, ptr::null_mut());
        // SAFETY: on success the JVM hands over new local references to threads, which have that field.
        unsafe {
            call!(self, GetAllThreads, &mut count, &mut threads)?;
            let threads = self.take_objects(env, threads, count);
            let raw = env.get_raw();
            let id =
                |thread: &JObject| ((**raw).v1_1.GetLongField)(raw, thread.as_raw(), id_field.into_raw());
            Ok(threads.into_iter().map(|thread| (id(&thread), thread)).collect())
        }
    }

    pub fn current_thread<'local>(self, env: &mut Env<'local>) -> Result<JObject<'local>> {
        let mut thread = ptr::null_mut();
        // SAFETY: the JVM hands over a local reference.
        unsafe {
            call!(self, GetCurrentThread, &mut thread)?;
            Ok(JObject::from_raw(env, thread.cast()))
        }
    }

    /// `thread`, or for null the current one, which may be a new local reference. Given null, JDK 21 waits for
    /// every mount and unmount under way, and those may be waiting for this thread (JDK-8346727).
    pub(crate) fn or_current(self, mut thread: *mut c_void) -> *mut c_void {
        if thread.is_null() && (FIRST_WITH_VIRTUAL_THREADS..25).contains(&self.release()) {
            // SAFETY: the out-pointer is valid, and on failure it stays null.
            let _ = unsafe { call!(self, GetCurrentThread, &mut thread) };
        }
        thread
    }

    /// A null thread is the current one.
    pub fn thread_name(self, env: &mut Env, thread: &JObject) -> Result<String> {
        if self.release() < FIRST_WITH_VIRTUAL_THREADS || env.exception_check() {
            return self.thread_name_from_jvmti(env, thread);
        }
        // JVMTI would visit every thread to name this one, and hold up all virtual threads meanwhile.
        caught(env, |env| {
            let current = thread.is_null().then(|| self.current_thread(env)).transpose()?;
            let thread = current.as_ref().unwrap_or(thread);
            let (raw, field) = (env.get_raw(), name_field(env, thread)?.into_raw());
            // SAFETY: threads have this field, and the JVM hands over a local reference.
            let name =
                unsafe { JString::from_raw(env, ((**raw).v1_1.GetObjectField)(raw, thread.as_raw(), field)) };
            Ok(name.try_to_string(env)?)
        })
    }

    fn thread_name_from_jvmti(self, env: &mut Env, thread: &JObject) -> Result<String> {
        let mut info = MaybeUninit::<jvmti::jvmtiThreadInfo>::zeroed();
        // SAFETY: on success the JVM has filled in a string and two local references, all ours to free.
        unsafe {
            call!(self, GetThreadInfo, thread.as_raw().cast(), info.as_mut_ptr())?;
            let info = info.assume_init();
            for reference in [info.thread_group, info.context_class_loader] {
                env.delete_local_ref(JObject::from_raw(env, reference.cast()));
            }
            Ok(self.take_string(info.name))
        }
    }

    pub fn thread_state(self, thread: &JObject) -> Result<ThreadState> {
        let mut state = 0;
        // SAFETY: the JVM checks the reference.
        unsafe { call!(self, GetThreadState, thread.as_raw().cast(), &mut state) }?;
        Ok(ThreadState(state))
    }

    /// Needs [`crate::Capability::ThreadCpuTime`].
    pub fn thread_cpu_nanos(self, thread: &JObject) -> Result<i64> {
        let mut nanos = 0;
        // SAFETY: the JVM checks the reference.
        unsafe { call!(self, GetThreadCpuTime, thread.as_raw().cast(), &mut nanos) }?;
        Ok(nanos)
    }

    /// Replaces `frames` with at most `limit` frames, innermost first. A `start` below zero counts
    /// from the outermost frame. A null thread is the current one.
    pub fn stack(self, thread: &JObject, start: i32, limit: usize, frames: &mut Vec<Frame>) -> Result<()> {
        frames.clear();
        frames.reserve(limit);
        let mut count = 0;
        let (thread, buffer) = (self.or_current(thread.as_raw().cast()), frames.as_mut_ptr().cast());
        // SAFETY: there is room for `limit` frames, and the JVM has written `count` of them.
        unsafe {
            call!(self, GetStackTrace, thread, start, limit as i32, buffer, &mut count)?;
            frames.set_len(count as usize);
        }
        Ok(())
    }

    /// The innermost `limit` frames of each thread, all taken in one pause of the JVM. From JDK 16,
    /// a single thread is paused alone.
    pub fn stacks(self, threads: &[&JObject], limit: usize) -> Result<Vec<(ThreadState, Vec<Frame>)>> {
        let raw: Vec<*mut c_void> = threads.iter().map(|thread| thread.as_raw().cast()).collect();
        let mut infos = ptr::null_mut();
        // SAFETY: on success the JVM hands over one entry per thread, with the frames in the same allocation.
        unsafe {
            call!(self, GetThreadListStackTraces, raw.len() as i32, raw.as_ptr(), limit as i32, &mut infos)?;
            if infos.is_null() {
                return Ok(Vec::new());
            }
            let stacks = std::slice::from_raw_parts(infos, raw.len()).iter().map(|info| {
                let frames = match info.frame_count {
                    0 => &[],
                    count => std::slice::from_raw_parts(info.frame_buffer.cast::<Frame>(), count as usize),
                };
                (ThreadState(info.state), frames.to_vec())
            });
            let stacks = stacks.collect();
            call!(self, Deallocate, infos.cast())?;
            Ok(stacks)
        }
    }
}
