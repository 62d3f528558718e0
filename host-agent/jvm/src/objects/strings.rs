//! Copies a string's content out in the form that the JVM has it in.

use super::{Object, Objects};
use crate::hook_env::jni_call;
use crate::{HookBytes, HookRef};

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

/// A string whose bytes the hooks class has looked up already.
#[derive(Clone, Copy)]
pub struct Latin1<'call> {
    string: Object<'call>,
    bytes: Object<'call>,
    length: u32,
}

impl<'call> HookBytes<'call> {
    /// None if these bytes are null. Only the hooks class, which checked the rest, can pass any.
    #[inline(always)]
    pub fn of_string(self, string: HookRef<'call>, length: u32) -> Option<Latin1<'call>> {
        Some(Latin1 { bytes: self.0.object()?, string: string.object()?, length })
    }
}

impl<'call> Objects<'call> {
    #[inline(always)]
    pub fn knowing(self, known_text: Option<Latin1<'call>>) -> Self {
        Self { known_text, ..self }
    }

    #[inline(always)]
    fn known(&self, object: Object<'call>) -> Option<Latin1<'call>> {
        self.known_text.filter(|known| known.string.raw() == object.raw())
    }

    /// If the object is a string, replaces `units` with its first `limit` UTF-16 units and returns true.
    #[inline]
    pub fn read_string(&self, object: Object<'call>, limit: usize, units: &mut Vec<u16>) -> bool {
        let Some(known) = self.known(object) else {
            return self.env.read_string(object.hook_ref(), limit, units);
        };
        // SAFETY: the hooks class has found it to be a string of that length.
        unsafe { self.env.read_units(object.hook_ref(), known.length as usize, limit, units) };
        true
    }

    /// The first `limit` UTF-16 units, if the object is a string.
    #[inline(always)]
    pub fn string(&self, object: Object<'call>, limit: usize) -> Option<JavaString<'_, 'call>> {
        if let Some(Latin1 { bytes, length, .. }) = self.known(object) {
            let length = limit.min(length as usize);
            return Some(JavaString { objects: self, source: bytes, length, is_latin1: true });
        }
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
