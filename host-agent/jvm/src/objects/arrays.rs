//! Arrays of any type.

use std::ops::Range;

use super::{JavaValue, Objects, Typed};
use crate::hook_env::jni_call;
use crate::{Error, Result};

impl<'call> Objects<'call> {
    pub fn array_length(&self, array: Typed<'call, '_>) -> Result<usize> {
        if !array.class.is_array() {
            return Err(Error::Mismatch);
        }
        // SAFETY: it is an array.
        Ok(unsafe { jni_call!(self.env, v1_1.GetArrayLength, array.object.raw()) } as usize)
    }

    /// The elements in as much of `range` as the array has.
    pub fn array_elements(
        &self,
        array: Typed<'call, '_>,
        range: Range<usize>,
    ) -> Result<Vec<JavaValue<'call>>> {
        let length = self.array_length(array)?;
        let (raw, range) = (array.object.raw(), range.start.min(length)..range.end.min(length));
        macro_rules! region {
            ($function:ident, $wrap:expr) => {{
                let mut items = vec![Default::default(); range.len()];
                jni_call!(
                    self.env,
                    v1_1.$function,
                    raw,
                    range.start as i32,
                    range.len() as i32,
                    items.as_mut_ptr()
                );
                items.into_iter().map($wrap).collect()
            }};
        }
        // SAFETY: the function fits the array's type, and the range lies inside it.
        unsafe {
            Ok(match array.class.name.as_str() {
                "[Z" => region!(GetBooleanArrayRegion, JavaValue::Bool),
                "[B" => region!(GetByteArrayRegion, |byte: i8| JavaValue::Int(byte.into())),
                "[C" => region!(GetCharArrayRegion, JavaValue::Char),
                "[S" => region!(GetShortArrayRegion, |short: i16| JavaValue::Int(short.into())),
                "[I" => region!(GetIntArrayRegion, JavaValue::Int),
                "[J" => region!(GetLongArrayRegion, JavaValue::Long),
                "[F" => region!(GetFloatArrayRegion, JavaValue::Float),
                "[D" => region!(GetDoubleArrayRegion, JavaValue::Double),
                _ => range
                    .map(|index| {
                        self.made(jni_call!(self.env, v1_1.GetObjectArrayElement, raw, index as i32)).into()
                    })
                    .collect(),
            })
        }
    }
}
