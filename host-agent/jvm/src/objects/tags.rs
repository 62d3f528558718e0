//! Weak identities for objects, and word of when they are collected.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use jvmti_bindings::sys::jvmti::{self, jvmtiEnv};
use parking_lot::Mutex;

use super::{Object, Objects};
use crate::vm::call;
use crate::{Capability, Result, Vm, contain};

static ON_COLLECTED: OnceLock<fn(u64)> = OnceLock::new();

/// Has a JVMTI environment of its own, so that its tags are apart from those of any heap walk.
pub struct Tags {
    vm: Vm,
    last: Mutex<u64>,
}

impl Tags {
    /// `on_collected` may run inside a collection: it must not call the JVM, or wait for a thread that
    /// might. The first one given serves the process.
    pub fn new(vm: Vm, on_collected: fn(u64)) -> Result<Self> {
        ON_COLLECTED.get_or_init(|| on_collected);
        let mut callbacks = jvmti::jvmtiEventCallbacks::default();
        callbacks.ObjectFree = Some(on_object_free);
        // SAFETY: the pointer is the JVM's own, the table is copied, and a null thread means all threads.
        unsafe {
            let vm = Vm::from_raw(vm.java_vm())?;
            vm.require(Capability::Tags)?;
            call!(vm, SetEventCallbacks, &callbacks, size_of_val(&callbacks) as i32)?;
            let all = ptr::null_mut::<c_void>();
            call!(vm, SetEventNotificationMode, jvmti::JVMTI_ENABLE, jvmti::JVMTI_EVENT_OBJECT_FREE, all)?;
            Ok(Self { vm, last: Mutex::new(0) })
        }
    }

    /// The object's tag, given on first sight and never reused.
    pub fn of<'call>(&self, _attached: &Objects<'call>, object: Object<'call>) -> Result<u64> {
        let (object, mut tag) = (object.raw().cast(), 0);
        // SAFETY: the reference is live.
        unsafe {
            call!(self.vm, GetTag, object, &mut tag)?;
            if tag == 0 {
                let mut last = self.last.lock();
                // Another thread may have been first.
                call!(self.vm, GetTag, object, &mut tag)?;
                if tag == 0 {
                    *last += 1;
                    tag = *last as i64;
                    call!(self.vm, SetTag, object, tag)?;
                }
            }
        }
        Ok(tag as u64)
    }
}

unsafe extern "system" fn on_object_free(_: *mut jvmtiEnv, tag: i64) {
    contain(|| ON_COLLECTED.get().map(|on_collected| on_collected(tag as u64)));
}
