//! What is known of each class, read once and shared. It keeps no class from being unloaded.

use std::ptr;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::{HashMap, HashSet};
use jni::sys::jobject;
use parking_lot::{Mutex, RwLock};

use super::members::{FieldInfo, MethodInfo};
use super::{Object, Objects, weak};
use crate::classes::name_from_signature;
use crate::hook_env::jni_call;
use crate::vm::call;
use crate::{Error, Result};

/// Unloaded classes are swept out whenever this many more have been learnt.
const SWEEP_EVERY: usize = 1024;

#[derive(Default)]
struct Registry {
    by_hash: HashMap<i32, Vec<Arc<ClassInfo>>>,
    learnt: usize,
}

/// Its lock is never held across a call to the JVM, where a thread can be suspended.
static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);
/// Weak references that were dropped where JNI was out of reach.
static RETIRED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

pub struct ClassInfo {
    /// As `Class.getName` gives it.
    pub name: String,
    /// Whether the boot loader defined it.
    pub is_boot: bool,
    pub superclass: Option<Arc<ClassInfo>>,
    pub(super) interfaces: Vec<Arc<ClassInfo>>,
    pub(super) fields: Vec<FieldInfo>,
    pub(super) methods: OnceLock<Vec<MethodInfo>>,
    /// A weak global reference.
    weak: usize,
}

impl Drop for ClassInfo {
    fn drop(&mut self) {
        RETIRED.lock().push(self.weak);
    }
}

impl ClassInfo {
    /// This class, then its superclasses.
    pub fn ancestry(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |class| class.superclass.as_ref())
    }

    /// Whether this class, or anything that it extends or implements, passes the test.
    pub fn has_supertype(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || self.superclass.iter().chain(&self.interfaces).any(|supertype| supertype.has_supertype(test))
    }

    pub fn is_a(&self, name: &str) -> bool {
        self.has_supertype(&|class| class.name == name)
    }

    pub fn is_array(&self) -> bool {
        self.name.starts_with('[')
    }
}

/// An object with its exact class.
#[derive(Clone, Copy)]
pub struct Typed<'call, 'class> {
    pub(super) object: Object<'call>,
    pub(super) class: &'class Arc<ClassInfo>,
}

impl<'call, 'class> Typed<'call, 'class> {
    pub fn object(self) -> Object<'call> {
        self.object
    }

    pub fn class(self) -> &'class Arc<ClassInfo> {
        self.class
    }
}

impl<'call> Objects<'call> {
    /// Finds the object's class among `likely`, which is cheap, and gives its position there. Otherwise
    /// looks it up, and keeps it in `found`.
    #[inline]
    pub fn typed<'class>(
        &self,
        object: Object<'call>,
        likely: impl Iterator<Item = &'class Arc<ClassInfo>>,
        found: &'class mut Option<Arc<ClassInfo>>,
    ) -> Result<(Typed<'call, 'class>, Option<usize>)> {
        let class_object = self.class_object_of(object)?;
        for (position, class) in likely.enumerate() {
            if self.describes(class, class_object) {
                return Ok((Typed { object, class }, Some(position)));
            }
        }
        Ok((Typed { object, class: found.insert(self.class_info(class_object)?) }, None))
    }

    #[inline]
    pub fn class_object_of(&self, object: Object<'call>) -> Result<Object<'call>> {
        // SAFETY: the reference is live.
        unsafe { self.made(jni_call!(self.env, v1_1.GetObjectClass, object.raw())) }.ok_or_else(unloaded)
    }

    /// The `Class` object itself.
    pub fn class_object(&self, class: &ClassInfo) -> Result<Object<'call>> {
        // SAFETY: the weak reference lives as long as `class`; once cleared it gives null.
        unsafe { self.made(jni_call!(self.env, v1_2.NewLocalRef, class.weak as jobject)) }
            .ok_or_else(unloaded)
    }

    #[inline]
    fn describes(&self, class: &ClassInfo, class_object: Object<'call>) -> bool {
        // SAFETY: both references are valid, and a cleared one equals nothing but null.
        unsafe { jni_call!(self.env, v1_1.IsSameObject, class.weak as jobject, class_object.raw()) }
    }

    /// Fails if the object is not a `Class`, or the class is not linked yet.
    pub fn class_info(&self, class_object: Object<'call>) -> Result<Arc<ClassInfo>> {
        let hash = self.identity_hash(class_object);
        loop {
            let known = REGISTRY.read().by_hash.get(&hash).cloned().unwrap_or_default();
            if let Some(class) = known.iter().find(|class| self.describes(class, class_object)) {
                return Ok(class.clone());
            }
            let learnt = Arc::new(self.learn(class_object)?);
            let mut registry = REGISTRY.write();
            let alike = registry.by_hash.entry(hash).or_default();
            // Members are paired with classes by address, so of two threads that race, one must give way.
            if alike.iter().all(|class| known.iter().any(|checked| Arc::ptr_eq(class, checked))) {
                alike.push(learnt.clone());
                registry.learnt += 1;
                if registry.learnt.is_multiple_of(SWEEP_EVERY) {
                    drop(registry);
                    self.sweep();
                }
                return Ok(learnt);
            }
        }
    }

    fn sweep(&self) {
        let mut gone: Vec<_> = REGISTRY.read().by_hash.values().flatten().cloned().collect();
        gone.retain(|class| weak::is_cleared(self, class.weak));
        let addresses: HashSet<_> = gone.iter().map(Arc::as_ptr).collect();
        REGISTRY.write().by_hash.retain(|_, classes| {
            classes.retain(|class| !addresses.contains(&Arc::as_ptr(class)));
            !classes.is_empty()
        });
        drop(gone);
        let retired = std::mem::take(&mut *RETIRED.lock());
        weak::delete(self, retired);
    }

    fn learn(&self, class_object: Object<'call>) -> Result<ClassInfo> {
        let class = class_object.raw();
        let (mut signature, mut count, mut interfaces) = (ptr::null_mut(), 0, ptr::null_mut());
        // SAFETY: the first call checks that it is a class; the JVM hands over strings, arrays and references.
        unsafe {
            call!(self.vm, GetClassSignature, class.cast(), &mut signature, ptr::null_mut())?;
            let name = name_from_signature(&self.vm.take_string(signature));
            call!(self.vm, GetImplementedInterfaces, class.cast(), &mut count, &mut interfaces)?;
            let interfaces: Vec<Object> = self
                .vm
                .take_array(interfaces, count)
                .into_iter()
                .filter_map(|raw| self.made(raw.cast()))
                .collect();
            let superclass = self.made(jni_call!(self.env, v1_1.GetSuperclass, class));
            Ok(ClassInfo {
                name,
                is_boot: self.loader_of(class_object)?.is_none(),
                superclass: superclass.map(|superclass| self.class_info(superclass)).transpose()?,
                interfaces: interfaces
                    .into_iter()
                    .map(|interface| self.class_info(interface))
                    .collect::<Result<_>>()?,
                fields: self.declared_fields(class_object)?,
                methods: OnceLock::new(),
                weak: jni_call!(self.env, v1_2.NewWeakGlobalRef, class) as usize,
            })
        }
    }
}

fn unloaded() -> Error {
    Error::Missing("such class any more".into())
}
