//! Loaded classes and their methods.

use std::ffi::c_void;
use std::ptr;

use jni::Env;
use jni::objects::{JClass, JObject};
use jvmti_bindings::sys::jvmti;

use crate::vm::call;
use crate::{Calls, Result, Vm, caught};

/// A method's identity. It outlives its class only as a key: ask for its name while it is on a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct MethodId(pub(crate) usize);

impl Vm {
    pub fn loaded_classes<'local>(self, env: &mut Env<'local>) -> Result<Vec<JClass<'local>>> {
        let (mut count, mut classes) = (0, ptr::null_mut());
        // SAFETY: on success the JVM hands over an array of new local references to classes.
        unsafe {
            call!(self, GetLoadedClasses, &mut count, &mut classes)?;
            let classes = self.take_objects(env, classes, count);
            Ok(classes.into_iter().map(|class| JClass::from_raw(env, class.into_raw())).collect())
        }
    }

    /// The name that `Class.getName` gives, found without running Java code.
    pub fn class_name(self, class: &JClass) -> Result<String> {
        let mut signature = ptr::null_mut();
        // SAFETY: the JVM checks the reference, and on success hands over a string.
        let signature = unsafe {
            call!(self, GetClassSignature, class.as_raw().cast(), &mut signature, ptr::null_mut())?;
            self.take_string(signature)
        };
        Ok(name_from_signature(&signature))
    }

    pub fn is_initialized(self, class: &JClass) -> bool {
        let mut status = 0;
        // SAFETY: the JVM checks the reference.
        let known = unsafe { call!(self, GetClassStatus, class.as_raw().cast(), &mut status) };
        known.is_ok() && status & jvmti::JVMTI_CLASS_STATUS_INITIALIZED != 0
    }

    /// Whether anything that the class extends or implements has a name that passes the test. It loads
    /// and links nothing.
    pub fn has_supertype(self, env: &mut Env, class: &JClass, test: &impl Fn(&str) -> bool) -> bool {
        let found = caught(env, |env| {
            let mut supertypes = self.interfaces(env, class)?;
            supertypes.extend(env.get_superclass(class)?);
            let passes = |supertype| {
                self.class_name(supertype).is_ok_and(|name| test(&name))
                    || self.has_supertype(env, supertype, test)
            };
            Ok(supertypes.iter().any(passes))
        });
        found.unwrap_or(true)
    }

    /// Those that it names itself.
    pub fn interfaces<'local>(self, env: &mut Env<'local>, class: &JClass) -> Result<Vec<JClass<'local>>> {
        let (mut count, mut listed) = (0, ptr::null_mut());
        // SAFETY: either way, the JVM hands over new local references to classes.
        unsafe {
            let interfaces =
                match call!(self, GetImplementedInterfaces, class.as_raw().cast(), &mut count, &mut listed) {
                    Ok(()) => self.take_objects(env, listed, count),
                    // JVMTI answers only for a class that is linked. This native method does for any.
                    Err(_) => {
                        let array = env.call(class, "getInterfaces0", "()[Ljava/lang/Class;")?.l()?;
                        env.array_elements(array)?
                    }
                };
            Ok(interfaces.into_iter().map(|class| JClass::from_raw(env, class.into_raw())).collect())
        }
    }

    /// False for arrays, primitives and hidden classes, any one of which would fail a whole batch.
    pub fn is_modifiable(self, class: &JClass) -> bool {
        let mut modifiable = 0;
        // SAFETY: the JVM checks the reference.
        let known = unsafe { call!(self, IsModifiableClass, class.as_raw().cast(), &mut modifiable) };
        // JDK 8 accepts a lambda's class, whose code then cannot find that class any more.
        known.is_ok() && modifiable != 0 && self.class_name(class).is_ok_and(|name| !name.contains('/'))
    }

    /// Sends the classes' original bytes through the class-file event again. All change, or none.
    pub fn retransform(self, classes: &[&JClass]) -> Result<()> {
        let raw: Vec<*mut c_void> = classes.iter().map(|class| class.as_raw().cast()).collect();
        // SAFETY: the array holds as many live references as it says.
        unsafe { call!(self, RetransformClasses, raw.len() as i32, raw.as_ptr()) }
    }

    /// The names of a method's class and of the method. Fails once the class is unloaded.
    pub fn method_name(self, env: &mut Env, method: MethodId) -> Result<(String, String)> {
        let (mut class, mut name) = (ptr::null_mut(), ptr::null_mut());
        let method = method.0 as *mut c_void;
        // SAFETY: HotSpot clears the ids of unloaded methods and checks for that. From the first call
        // on, the local reference keeps the class loaded.
        unsafe {
            call!(self, GetMethodDeclaringClass, method, &mut class)?;
            let class = JClass::from_raw(env, class.cast());
            let names = self.class_name(&class).and_then(|class_name| {
                call!(self, GetMethodName, method, &mut name, ptr::null_mut(), ptr::null_mut())?;
                Ok((class_name, self.take_string(name)))
            });
            env.delete_local_ref(JObject::from(class));
            names
        }
    }

    /// The descriptor of a method that the class declares with this name and no parameters.
    pub fn getter_descriptor(self, class: &JClass, wanted: &str) -> Result<Option<String>> {
        let mut methods = self.declared_methods(class)?.into_iter();
        let getter = methods.find(|method| method.name == wanted && method.descriptor.starts_with("()"));
        Ok(getter.map(|getter| getter.descriptor))
    }
}

/// A hidden class's signature has a dot where its name has a slash, so the two trade places.
pub(crate) fn name_from_signature(signature: &str) -> String {
    let name = signature.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(signature);
    // Before JDK 15 such a class is called anonymous, and its number comes after a slash in both.
    if let Some((made, number)) = name.rsplit_once('/')
        && number.starts_with(|first: char| first.is_ascii_digit())
        && made.rsplit('/').next().is_some_and(|simple| simple.contains('$'))
    {
        return format!("{}/{number}", made.replace('/', "."));
    }
    name.chars()
        .map(|c| match c {
            '/' => '.',
            '.' => '/',
            other => other,
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::name_from_signature;

    #[test]
    fn signatures_become_the_names_that_java_prints() {
        assert_eq!(name_from_signature("La/b/C$D;"), "a.b.C$D");
        assert_eq!(name_from_signature("La/B$$Lambda.0x00007f;"), "a.B$$Lambda/0x00007f");
        assert_eq!(name_from_signature("La/B$$Lambda$4/961344248;"), "a.B$$Lambda$4/961344248");
        assert_eq!(name_from_signature("La/b/1;"), "a.b.1");
        assert_eq!(name_from_signature("[Ljava/lang/String;"), "[Ljava.lang.String;");
    }
}
