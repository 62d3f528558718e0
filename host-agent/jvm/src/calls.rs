//! Calls to Java methods that take no arguments, for code that runs once an interval.

use jni::objects::{JClass, JObject, JObjectArray, JString};
use jni::signature::RuntimeMethodSignature;
use jni::strings::JNIString;
use jni::{Env, JValueOwned, jni_sig, jni_str};

use crate::{Error, Result};

/// Runs `body` in a frame of its own, and leaves no Java exception pending.
pub fn caught<T>(env: &mut Env, body: impl FnOnce(&mut Env) -> Result<T>) -> Result<T> {
    let result = env.with_local_frame(256, body);
    env.exception_clear();
    result
}

pub trait Calls<'local> {
    fn call(&mut self, target: &JObject, name: &str, descriptor: &str) -> Result<JValueOwned<'local>>;
    fn call_static(&mut self, class: &JClass, name: &str, descriptor: &str) -> Result<JObject<'local>>;
    fn call_long(&mut self, target: &JObject, name: &str) -> Result<i64>;
    /// Calls a method that returns a `String`, and fails if that is null.
    fn call_text(&mut self, target: &JObject, name: &str) -> Result<String>;
    fn text(&mut self, string: &JObject) -> Result<String>;
    fn array_elements(&mut self, array: JObject<'local>) -> Result<Vec<JObject<'local>>>;
    fn list_elements(&mut self, list: &JObject) -> Result<Vec<JObject<'local>>>;
}

impl<'local> Calls<'local> for Env<'local> {
    fn call(&mut self, target: &JObject, name: &str, descriptor: &str) -> Result<JValueOwned<'local>> {
        let signature = RuntimeMethodSignature::from_str(descriptor)?;
        Ok(self.call_method(target, JNIString::new(name), signature.method_signature(), &[])?)
    }

    fn call_static(&mut self, class: &JClass, name: &str, descriptor: &str) -> Result<JObject<'local>> {
        let signature = RuntimeMethodSignature::from_str(descriptor)?;
        Ok(self.call_static_method(class, JNIString::new(name), signature.method_signature(), &[])?.l()?)
    }

    fn call_long(&mut self, target: &JObject, name: &str) -> Result<i64> {
        Ok(self.call(target, name, "()J")?.j()?)
    }

    fn call_text(&mut self, target: &JObject, name: &str) -> Result<String> {
        let string = self.call(target, name, "()Ljava/lang/String;")?.l()?;
        self.text(&string)
    }

    fn text(&mut self, string: &JObject) -> Result<String> {
        if string.is_null() || !self.is_instance_of(string, jni_str!("java/lang/String"))? {
            return Err(Error::Missing("string there".into()));
        }
        // SAFETY: it was just found to be a string.
        let string = unsafe { self.as_cast_unchecked::<JString>(string) };
        Ok(string.try_to_string(self)?)
    }

    fn array_elements(&mut self, array: JObject<'local>) -> Result<Vec<JObject<'local>>> {
        if array.is_null() || !self.is_instance_of(&array, jni_str!("[Ljava/lang/Object;"))? {
            return Err(Error::Missing("array there".into()));
        }
        // SAFETY: it was just found to be an array of objects.
        let array = unsafe { JObjectArray::<JObject>::from_raw(self, array.into_raw()) };
        let length = array.len(self)?;
        self.ensure_local_capacity(length + 256)?;
        (0..length).map(|index| Ok(array.get_element(self, index)?)).collect()
    }

    fn list_elements(&mut self, list: &JObject) -> Result<Vec<JObject<'local>>> {
        let array =
            self.call_method(list, jni_str!("toArray"), jni_sig!("()[Ljava/lang/Object;"), &[])?.l()?;
        self.array_elements(array)
    }
}
