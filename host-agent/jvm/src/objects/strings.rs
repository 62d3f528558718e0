//! Copies a string's content out in the form that the JVM has it in.

use super::{Object, Objects};
use crate::hook_env::jni_call;

/// The JVM widens Latin-1 one character at a time. From this length on, two more calls for its bytes cost less.
const SHORTEST_FOR_BYTES: usize = 24;

/// The first characters of a string, which are yet to be copied.
pub struct JavaString<'a, 'call> {
    objects: &'a Objects<'call>,
    /// The string, or with Latin-1 its array of bytes.
    source: Object<'call>,
    length: usize,
    pub is_latin1: bool,
}

impl<'call> Objects<'call> {
    /// The first `limit` UTF-16 units, if the object is a string.
    #[inline(always)]
    pub fn string(&self, object: Object<'call>, limit: usize) -> Option<JavaString<'_, 'call>> {
        let length = self.env.string_length(object.hook_ref())?.min(limit);
        let bytes =
            self.env.compact_string_fields().filter(|_| length >= SHORTEST_FOR_BYTES).and_then(|fields| {
                // SAFETY: it is a string, and strings have these fields.
                unsafe {
                    let is_latin1 =
                        jni_call!(self.env, v1_1.GetByteField, object.raw(), fields.coder.into_raw()) == 0;
                    is_latin1.then(|| {
                        self.made(jni_call!(
                            self.env,
                            v1_1.GetObjectField,
                            object.raw(),
                            fields.value.into_raw()
                        ))
                    })?
                }
            });
        Some(JavaString {
            objects: self,
            source: bytes.unwrap_or(object),
            length,
            is_latin1: bytes.is_some(),
        })
    }
}

impl JavaString<'_, '_> {
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        if self.is_latin1 { self.length } else { 2 * self.length }
    }

    /// Latin-1, or else UTF-16 in the machine's byte order.
    #[inline(always)]
    pub fn copy_to(&self, room: &mut [u64]) {
        assert!(size_of_val(room) >= self.bytes());
        let (env, source, length) = (self.objects.env, self.source.raw(), self.length as i32);
        // SAFETY: the function fits the source, which has at least this many elements, and so has the room.
        unsafe {
            if self.is_latin1 {
                jni_call!(env, v1_1.GetByteArrayRegion, source, 0, length, room.as_mut_ptr().cast());
            } else {
                jni_call!(env, v1_2.GetStringRegion, source, 0, length, room.as_mut_ptr().cast());
            }
        }
    }
}
