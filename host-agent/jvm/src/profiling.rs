//! The events that profiles are made from. They come through a JVMTI environment of their own, so
//! that turning one on or off touches no other feature.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use jni::Env;
use jni::objects::{JClass, JObject};
use jvmti_bindings::sys::jni::JNIEnv;
use jvmti_bindings::sys::jvmti::{self, jvmtiCapabilities, jvmtiEnv};

use crate::vm::{announce_references, call, with_env};
use crate::{MethodId, Result, Vm, contain};

/// Each is called on the thread concerned, which may be virtual except where it starts or ends.
pub trait ProfilingEvents: Sync {
    fn thread_started(&self, env: &mut Env, thread: &JObject);
    fn thread_ending(&self, env: &mut Env, thread: &JObject);
    fn class_prepared(&self, env: &mut Env, class: &JClass);
    fn allocation_sampled(&self, env: &mut Env, thread: &JObject, class: &JClass, bytes: u64);
    /// What this returns comes back when the thread has the monitor.
    fn monitor_contended(&self) -> u64;
    fn monitor_entered(&self, env: &mut Env, thread: &JObject, monitor: &JObject, token: u64);
    /// All Java threads are stopped during these two, so neither may call the JVM.
    fn pause_started(&self);
    fn pause_ending(&self);
}

#[derive(Clone, Copy, Debug)]
pub enum Topic {
    Threads,
    Classes,
    /// Only one agent in a JVM can have these, and none before JDK 11.
    Allocations {
        mean_bytes: u32,
    },
    Monitors,
    Pauses,
}

#[derive(Clone, Copy)]
pub struct Profiling(Vm);

static LISTENER: OnceLock<(Vm, &'static dyn ProfilingEvents)> = OnceLock::new();

impl Profiling {
    /// Sets the process's one handler. No event arrives before [`Self::subscribe`].
    pub fn listen(env: &Env, handler: &'static dyn ProfilingEvents) -> Result<Self> {
        if let Some(&(vm, _)) = LISTENER.get() {
            return Ok(Self(vm));
        }
        let vm = Vm::of(env)?;
        let mut callbacks = jvmti::jvmtiEventCallbacks::default();
        callbacks.ThreadStart = Some(on_thread_start);
        callbacks.ThreadEnd = Some(on_thread_end);
        callbacks.ClassLoad = Some(on_class_load);
        callbacks.ClassPrepare = Some(on_class_prepare);
        callbacks.SampledObjectAlloc = Some(on_allocation);
        callbacks.MonitorContendedEnter = Some(on_monitor_contended);
        callbacks.MonitorContendedEntered = Some(on_monitor_entered);
        callbacks.GarbageCollectionStart = Some(on_pause_start);
        callbacks.GarbageCollectionFinish = Some(on_pause_end);
        // SAFETY: the JVM copies the table, and no more of it than it knows.
        unsafe { call!(vm, SetEventCallbacks, &callbacks, size_of_val(&callbacks) as i32) }?;
        Ok(Self(LISTENER.get_or_init(|| (vm, handler)).0))
    }

    pub fn subscribe(self, topic: Topic) -> Result<()> {
        let (capabilities, events) = needs(topic);
        // SAFETY: the struct outlives the call. Only a JVM that grants the capability has the second function.
        unsafe {
            call!(self.0, AddCapabilities, &capabilities)?;
            if let Topic::Allocations { mean_bytes } = topic {
                call!(self.0, SetHeapSamplingInterval, mean_bytes.try_into().unwrap_or(i32::MAX))?;
            }
        }
        self.set_mode(jvmti::JVMTI_ENABLE, events)
    }

    /// Events that are under way still arrive.
    pub fn unsubscribe(self, topic: Topic) -> Result<()> {
        let (capabilities, events) = needs(topic);
        self.set_mode(jvmti::JVMTI_DISABLE, events)?;
        // SAFETY: the struct outlives the call.
        unsafe { call!(self.0, RelinquishCapabilities, &capabilities) }
    }

    fn set_mode(self, mode: u32, events: &[u32]) -> Result<()> {
        // SAFETY: a null thread means all threads.
        events.iter().try_for_each(|&event| unsafe {
            call!(self.0, SetEventNotificationMode, mode, event, ptr::null_mut::<c_void>())
        })
    }
}

fn needs(topic: Topic) -> (jvmtiCapabilities, &'static [u32]) {
    let mut capabilities = jvmtiCapabilities::default();
    let events: &[u32] = match topic {
        Topic::Threads => &[jvmti::JVMTI_EVENT_THREAD_START, jvmti::JVMTI_EVENT_THREAD_END],
        Topic::Classes => &[jvmti::JVMTI_EVENT_CLASS_LOAD, jvmti::JVMTI_EVENT_CLASS_PREPARE],
        Topic::Allocations { .. } => {
            capabilities.set_can_generate_sampled_object_alloc_events(true);
            &[jvmti::JVMTI_EVENT_SAMPLED_OBJECT_ALLOC]
        }
        Topic::Monitors => {
            capabilities.set_can_generate_monitor_events(true);
            &[jvmti::JVMTI_EVENT_MONITOR_CONTENDED_ENTER, jvmti::JVMTI_EVENT_MONITOR_CONTENDED_ENTERED]
        }
        Topic::Pauses => {
            capabilities.set_can_generate_garbage_collection_events(true);
            &[jvmti::JVMTI_EVENT_GARBAGE_COLLECTION_START, jvmti::JVMTI_EVENT_GARBAGE_COLLECTION_FINISH]
        }
    };
    (capabilities, events)
}

impl Vm {
    /// Gives each of the class's methods an id, if it has none yet. Fails until the class is prepared.
    pub fn method_ids(self, env: &mut Env, class: &JClass) -> Result<Vec<MethodId>> {
        let (mut count, mut methods) = (0, ptr::null_mut());
        // SAFETY: the JVM checks the reference, and on success hands over an array.
        let ids = unsafe {
            call!(self, GetClassMethods, class.as_raw().cast(), &mut count, &mut methods)?;
            self.take_array(methods.cast::<MethodId>(), count)
        };
        if self.release() == 8 {
            crate::hotspot::id_blocks::make_room(self.loader_hash(env, class)?, &ids);
        }
        Ok(ids)
    }
}

impl MethodId {
    /// For keeping an id where only numbers fit.
    pub fn to_bits(self) -> usize {
        self.0
    }

    /// # Safety
    /// `bits` came from [`Self::to_bits`].
    pub unsafe fn from_bits(bits: usize) -> Self {
        Self(bits)
    }
}

type Reference = *mut c_void;

fn dispatch(body: impl FnOnce(Vm, &dyn ProfilingEvents)) {
    if let Some(&(vm, handler)) = LISTENER.get() {
        contain(|| body(vm, handler));
    }
}

/// # Safety
/// The environment and the references are those of the event that this thread is handling.
unsafe fn dispatch_with<const N: usize>(
    jni: *mut JNIEnv,
    references: [Reference; N],
    body: impl FnOnce(&dyn ProfilingEvents, &mut Env, [JObject; N]),
) {
    // SAFETY: by the contract above.
    dispatch(|_, handler| unsafe {
        // Up to JDK 11, -Xcheck:jni counts the references of outer frames against an event's, until it announces its own.
        announce_references(jni.cast(), 16);
        with_env(jni.cast(), |env| {
            let objects = references.map(|reference| JObject::from_raw(env, reference.cast()));
            body(handler, env, objects);
        });
    });
}

unsafe extern "system" fn on_thread_start(_: *mut jvmtiEnv, jni: *mut JNIEnv, thread: Reference) {
    // SAFETY: these are the event's arguments.
    unsafe { dispatch_with(jni, [thread], |handler, env, [thread]| handler.thread_started(env, &thread)) }
}

unsafe extern "system" fn on_thread_end(_: *mut jvmtiEnv, jni: *mut JNIEnv, thread: Reference) {
    // SAFETY: these are the event's arguments.
    unsafe { dispatch_with(jni, [thread], |handler, env, [thread]| handler.thread_ending(env, &thread)) }
}

/// `AsyncGetCallTrace` refuses to work unless some agent takes this event.
unsafe extern "system" fn on_class_load(_: *mut jvmtiEnv, _: *mut JNIEnv, _: Reference, _: Reference) {}

unsafe extern "system" fn on_class_prepare(
    _: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    _: Reference,
    class: Reference,
) {
    // SAFETY: these are the event's arguments, and the reference is to a class.
    unsafe {
        dispatch_with(jni, [], |handler, env, []| {
            let class = JClass::from_raw(env, class.cast());
            handler.class_prepared(env, &class);
        });
    }
}

unsafe extern "system" fn on_allocation(
    _: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    thread: Reference,
    _: Reference,
    class: Reference,
    bytes: i64,
) {
    // SAFETY: these are the event's arguments, and the second reference is to a class.
    unsafe {
        dispatch_with(jni, [thread], |handler, env, [thread]| {
            let class = JClass::from_raw(env, class.cast());
            handler.allocation_sampled(env, &thread, &class, bytes as u64);
        });
    }
}

// A virtual thread may wait on one carrier and go on on another. JVMTI's storage follows it.
unsafe extern "system" fn on_monitor_contended(_: *mut jvmtiEnv, _: *mut JNIEnv, _: Reference, _: Reference) {
    dispatch(|vm, handler| {
        let current = vm.or_current(ptr::null_mut());
        // SAFETY: the JVM only keeps the value.
        let _ = unsafe {
            call!(vm, SetThreadLocalStorage, current, handler.monitor_contended() as *const c_void)
        };
    });
}

unsafe extern "system" fn on_monitor_entered(
    _: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    thread: Reference,
    monitor: Reference,
) {
    dispatch(|vm, _| {
        let (current, mut token) = (vm.or_current(ptr::null_mut()), ptr::null_mut());
        // SAFETY: these are the event's arguments.
        unsafe {
            // There is no token if the wait began before we listened.
            if call!(vm, GetThreadLocalStorage, current, &mut token).is_ok() && !token.is_null() {
                let _ = call!(vm, SetThreadLocalStorage, current, ptr::null());
                dispatch_with(jni, [thread, monitor], |handler, env, [thread, monitor]| {
                    handler.monitor_entered(env, &thread, &monitor, token as u64);
                });
            }
        }
    });
}

unsafe extern "system" fn on_pause_start(_: *mut jvmtiEnv) {
    dispatch(|_, handler| handler.pause_started());
}

unsafe extern "system" fn on_pause_end(_: *mut jvmtiEnv) {
    dispatch(|_, handler| handler.pause_ending());
}
