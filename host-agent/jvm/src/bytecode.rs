//! The bytecode that classes are running.

use std::cell::RefCell;
use std::ffi::{c_char, c_uchar, c_void};

use jni::objects::JClass;
use jvmti_bindings::sys::jni::JNIEnv;
use jvmti_bindings::sys::jvmti::{self, jvmtiEnv};
use parking_lot::Mutex;

use crate::vm::call;
use crate::{Capability, Error, Event, Result, Vm, contain};

/// Made on first use, so that its hook runs after those of other agents and sees their changes.
static OBSERVER: Mutex<Option<Vm>> = Mutex::new(None);

thread_local! {
    static SEEN: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) };
}

impl Vm {
    /// Retransforms the class, changing nothing, to see its bytes.
    pub fn running_bytecode(self, class: &JClass) -> Result<Vec<u8>> {
        let mut slot = OBSERVER.lock();
        let observer = match *slot {
            Some(observer) => observer,
            None => *slot.insert(self.new_observer()?),
        };
        SEEN.take();
        observer.enable(Event::ClassFile, true)?;
        let retransformed = observer.retransform(&[class]);
        observer.enable(Event::ClassFile, false)?;
        retransformed.and_then(|()| SEEN.take().ok_or_else(|| Error::Missing("bytes for that class".into())))
    }

    fn new_observer(self) -> Result<Self> {
        let mut callbacks = jvmti::jvmtiEventCallbacks::default();
        callbacks.ClassFileLoadHook = Some(on_class_file);
        // SAFETY: the pointer is the JVM's own, and the table is copied.
        unsafe {
            let observer = Self::from_raw(self.java_vm())?;
            observer.require(Capability::Retransform)?;
            call!(observer, SetEventCallbacks, &callbacks, size_of_val(&callbacks) as i32)?;
            Ok(observer)
        }
    }
}

unsafe extern "system" fn on_class_file(
    _: *mut jvmtiEnv,
    _: *mut JNIEnv,
    being_redefined: *mut c_void,
    _loader: *mut c_void,
    _name: *const c_char,
    _protection_domain: *mut c_void,
    length: i32,
    data: *const c_uchar,
    _new_length: *mut i32,
    _new_data: *mut *mut c_uchar,
) {
    // The first is the class that was asked for; verifying it may load others.
    if !being_redefined.is_null() && !data.is_null() {
        // SAFETY: the bytes stay valid until this callback returns.
        let bytes = unsafe { std::slice::from_raw_parts(data, length as usize) };
        contain(|| SEEN.with_borrow_mut(|seen| seen.get_or_insert_with(|| bytes.to_vec()).len()));
    }
}
