//! Weak global references, as plain numbers that tables can hold.

use std::ptr;

use jni::sys::jobject;

use super::{Object, Objects};
use crate::hook_env::jni_call;

pub(super) fn new_weak<'call>(objects: &Objects<'call>, object: Object<'call>) -> Option<usize> {
    // SAFETY: the reference is live. Null comes with an OutOfMemoryError, which is not the application's.
    unsafe {
        let weak = jni_call!(objects.env, v1_2.NewWeakGlobalRef, object.raw());
        if weak.is_null() {
            jni_call!(objects.env, v1_1.ExceptionClear);
            return None;
        }
        Some(weak as usize)
    }
}

/// For a reference that nothing can delete meanwhile.
pub(super) fn is_cleared(objects: &Objects, weak: usize) -> bool {
    if objects.vm.release() == 8 {
        // There, JNI's look at the reference would keep its object alive through a concurrent marking.
        // SAFETY: as below. A handle is the address of a pointer that the collector clears, with a tag.
        return unsafe { ((weak & !3) as *const usize).read_volatile() } == 0;
    }
    // SAFETY: the reference has not been deleted.
    unsafe { jni_call!(objects.env, v1_1.IsSameObject, weak as jobject, ptr::null_mut()) }
}

/// For references that nothing else has.
pub(super) fn delete(objects: &Objects, references: impl IntoIterator<Item = usize>) {
    for weak in references {
        // SAFETY: nothing else has this reference any more.
        unsafe { jni_call!(objects.env, v1_2.DeleteWeakGlobalRef, weak as jobject) };
    }
}
