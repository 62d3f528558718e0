//! Finding live objects by their class.

use std::ffi::c_void;
use std::ptr;

use jni::Env;
use jni::objects::{JClass, JObject};
use jvmti_bindings::sys::jvmti;

use crate::vm::call;
use crate::{Capability, Result, Vm};

/// Bits of a tag. A class is an object too, so it can have both.
const WANTED_CLASS: i64 = 1;
const FOUND: i64 = 2;

impl Vm {
    /// Up to `limit` reachable objects whose exact class is one of `classes`. The JVM stands still meanwhile.
    pub fn instances<'local>(
        self,
        env: &mut Env<'local>,
        classes: &[&JClass],
        limit: usize,
    ) -> Result<Vec<JObject<'local>>> {
        // SAFETY: the pointer is the JVM's own. The environment is this call's alone, and its tags go with it.
        unsafe {
            let walker = Self::from_raw(self.java_vm())?;
            let found = walker.tag_and_collect(env, classes, limit);
            call!(walker, DisposeEnvironment)?;
            found
        }
    }

    fn tag_and_collect<'local>(
        self,
        env: &mut Env<'local>,
        classes: &[&JClass],
        limit: usize,
    ) -> Result<Vec<JObject<'local>>> {
        self.require(Capability::Tags)?;
        let (mut room, mut count, mut objects) = (limit, 0, ptr::null_mut());
        // SAFETY: a table of null callbacks is valid; `room` outlives the walk; the JVM hands over new local references.
        unsafe {
            for class in classes {
                call!(self, SetTag, class.as_raw().cast(), WANTED_CLASS)?;
            }
            let mut callbacks: jvmti::jvmtiHeapCallbacks = std::mem::zeroed();
            callbacks.heap_reference_callback = Some(on_reference);
            let (any, unwanted_classes) = (ptr::null_mut(), jvmti::JVMTI_HEAP_FILTER_CLASS_UNTAGGED);
            call!(self, FollowReferences, unwanted_classes, any, any, &callbacks, (&raw mut room).cast())?;
            let tags = [FOUND, FOUND | WANTED_CLASS];
            call!(self, GetObjectsWithTags, 2, tags.as_ptr(), &mut count, &mut objects, ptr::null_mut())?;
            Ok(self.take_objects(env, objects, count))
        }
    }

    pub fn collect_garbage(self, _attached: &Env) -> Result<()> {
        // SAFETY: it takes no arguments.
        unsafe { call!(self, ForceGarbageCollection) }
    }
}

unsafe extern "system" fn on_reference(
    _kind: jvmti::jvmtiHeapReferenceKind,
    _info: *const jvmti::jvmtiHeapReferenceInfo,
    class_tag: i64,
    _referrer_class_tag: i64,
    _size: i64,
    tag: *mut i64,
    _referrer_tag: *mut i64,
    _length: i32,
    room: *mut c_void,
) -> i32 {
    // SAFETY: the JVM passes the object's tag, and the pointer that the walk was given.
    let (tag, room) = unsafe { (&mut *tag, &mut *room.cast::<usize>()) };
    if class_tag & WANTED_CLASS != 0 && *tag & FOUND == 0 && *room > 0 {
        *tag |= FOUND;
        *room -= 1;
    }
    if *room == 0 { jvmti::JVMTI_VISIT_ABORT } else { jvmti::JVMTI_VISIT_OBJECTS }
}
