//! Where a loaded class stands, what it declares, and its source lines. None of it runs Java code.

use std::ffi::c_void;
use std::ptr;

use jni::Env;
use jni::objects::{JClass, JObject};

use crate::vm::call;
use crate::{Frame, Result, Vm};

const ACC_NATIVE: i32 = 0x100;
const ACC_ABSTRACT: i32 = 0x400;

pub struct DeclaredMethod {
    pub name: String,
    pub descriptor: String,
    /// Access flags, as in a class file.
    pub modifiers: i32,
}

impl DeclaredMethod {
    pub fn is_native(&self) -> bool {
        self.modifiers & ACC_NATIVE != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.modifiers & ACC_ABSTRACT != 0
    }
}

impl Vm {
    /// Fails for a class that is loaded but not linked yet.
    pub fn declared_methods(self, class: &JClass) -> Result<Vec<DeclaredMethod>> {
        let (mut count, mut methods) = (0, ptr::null_mut());
        // SAFETY: the reference keeps the class, and so its method ids, valid; the JVM hands over the rest.
        unsafe {
            call!(self, GetClassMethods, class.as_raw().cast(), &mut count, &mut methods)?;
            let describe = |method| {
                let (mut name, mut descriptor, mut modifiers) = (ptr::null_mut(), ptr::null_mut(), 0);
                call!(self, GetMethodModifiers, method, &mut modifiers)?;
                call!(self, GetMethodName, method, &mut name, &mut descriptor, ptr::null_mut())?;
                Ok(DeclaredMethod {
                    name: self.take_string(name),
                    descriptor: self.take_string(descriptor),
                    modifiers,
                })
            };
            self.take_array(methods, count).into_iter().map(describe).collect()
        }
    }

    /// Whether `class` is `supertype`, or extends or implements it.
    pub fn is_subtype(self, env: &Env, class: &JClass, supertype: &JClass) -> bool {
        let raw = env.get_raw();
        // SAFETY: both are live references to classes.
        !class.is_null()
            && !supertype.is_null()
            && unsafe { ((**raw).v1_1.IsAssignableFrom)(raw, class.as_raw(), supertype.as_raw()) }
    }

    /// The identity hash of the class's loader, or 0 for the boot loader.
    pub fn loader_hash(self, env: &mut Env, class: &JClass) -> Result<u32> {
        let mut loader = ptr::null_mut();
        // SAFETY: the JVM checks the reference, and hands over a local reference or null.
        unsafe {
            call!(self, GetClassLoader, class.as_raw().cast(), &mut loader)?;
            let hash = self.identity_hash(loader);
            env.delete_local_ref(JObject::from_raw(env, loader.cast()));
            Ok(hash)
        }
    }

    /// # Safety
    /// `object` is a live reference, or null, which gives 0.
    pub(crate) unsafe fn identity_hash(self, object: *mut c_void) -> u32 {
        let mut hash = 0;
        if !object.is_null() {
            // SAFETY: by the contract above. On failure the hash stays 0.
            let _ = unsafe { call!(self, GetObjectHashCode, object, &mut hash) };
        }
        hash as u32
    }

    /// The number of frames on a thread's stack, or 0 if it has ended. A null thread is the current one.
    pub fn stack_depth(self, thread: &JObject) -> usize {
        let mut count = 0;
        // SAFETY: the JVM checks the reference. On failure the count stays 0.
        let _ = unsafe { call!(self, GetFrameCount, self.or_current(thread.as_raw().cast()), &mut count) };
        count as usize
    }

    /// The source line of a frame that is still on a stack. Needs [`crate::Capability::LineNumbers`].
    pub fn line_number(self, frame: Frame) -> Option<u32> {
        let (mut count, mut table) = (0, ptr::null_mut());
        // SAFETY: HotSpot checks the method id, and on success hands over the table.
        let table = unsafe {
            call!(self, GetLineNumberTable, frame.method.0 as *mut c_void, &mut count, &mut table).ok()?;
            self.take_array(table, count)
        };
        let begun = table.iter().filter(|entry| entry.start_location <= frame.bytecode_index);
        begun.max_by_key(|entry| entry.start_location).map(|entry| entry.line_number as u32)
    }
}
