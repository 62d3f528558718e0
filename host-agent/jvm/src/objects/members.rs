//! Fields and methods, and reading or calling them.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use jni::sys::{jfieldID, jmethodID, jobject, jvalue};

use super::{ClassInfo, JavaValue, Object, Objects, Typed};
use crate::hook_env::jni_call;
use crate::vm::call;
use crate::{Capability, Error, Result};

const STATIC: i32 = 0x0008;
const BRIDGE: i32 = 0x0040;

pub(super) struct FieldInfo {
    name: String,
    /// The first letter of its descriptor.
    kind: u8,
    is_static: bool,
    id: usize,
}

pub(super) struct MethodInfo {
    name: String,
    /// Descriptors.
    parameters: Vec<String>,
    result: u8,
    modifiers: i32,
    id: usize,
}

#[derive(Clone)]
pub struct Field {
    holder: Arc<ClassInfo>,
    position: usize,
}

#[derive(Clone)]
pub struct Method {
    holder: Arc<ClassInfo>,
    position: usize,
}

/// What a Java method threw. It is no longer pending.
pub struct Thrown<'call>(pub Object<'call>);

impl Field {
    #[inline]
    fn info(&self) -> &FieldInfo {
        &self.holder.fields[self.position]
    }

    pub fn holder(&self) -> &Arc<ClassInfo> {
        &self.holder
    }

    pub fn name(&self) -> &str {
        &self.info().name
    }

    pub fn is_static(&self) -> bool {
        self.info().is_static
    }
}

impl Method {
    fn info(&self) -> &MethodInfo {
        &self.holder.methods.get().expect("a method comes from this list")[self.position]
    }

    pub fn holder(&self) -> &Arc<ClassInfo> {
        &self.holder
    }

    /// Descriptors, such as `I` and `Ljava/lang/String;`.
    pub fn parameters(&self) -> &[String] {
        &self.info().parameters
    }

    pub fn is_static(&self) -> bool {
        self.info().modifiers & STATIC != 0
    }

    pub fn returns_nothing(&self) -> bool {
        self.info().result == b'V'
    }

    /// Whether the field's value is what returning it gives: `int size()` widens a `char`.
    pub fn returns_unchanged(&self, field: &Field) -> bool {
        matches!(self.info().result, b'L' | b'[') || self.info().result == field.info().kind
    }
}

impl ClassInfo {
    /// Its own fields, then inherited ones, static ones included.
    pub fn fields(self: &Arc<Self>) -> impl Iterator<Item = Field> {
        self.ancestry().flat_map(|holder| {
            (0..holder.fields.len()).map(|position| Field { holder: holder.clone(), position })
        })
    }

    /// The field that the name means in this class, a constant of an interface included.
    pub fn field(self: &Arc<Self>, name: &str) -> Option<Field> {
        let own = self.fields.iter().position(|field| field.name == name);
        let inherited =
            || self.interfaces.iter().chain(&self.superclass).find_map(|supertype| supertype.field(name));
        own.map(|position| Field { holder: self.clone(), position }).or_else(inherited)
    }
}

/// Picks the JNI function for a type's letter, and wraps what it returns.
macro_rules! by_kind {
    ($objects:expr, $kind:expr, [$bool:ident, $byte:ident, $char:ident, $short:ident, $int:ident, $long:ident,
     $float:ident, $double:ident, $object:ident], $($argument:expr),*) => {
        match $kind {
            b'Z' => Ok(JavaValue::Bool(jni_call!($objects.env, v1_1.$bool, $($argument),*))),
            b'B' => Ok(JavaValue::Int(jni_call!($objects.env, v1_1.$byte, $($argument),*).into())),
            b'C' => Ok(JavaValue::Char(jni_call!($objects.env, v1_1.$char, $($argument),*))),
            b'S' => Ok(JavaValue::Int(jni_call!($objects.env, v1_1.$short, $($argument),*).into())),
            b'I' => Ok(JavaValue::Int(jni_call!($objects.env, v1_1.$int, $($argument),*))),
            b'J' => Ok(JavaValue::Long(jni_call!($objects.env, v1_1.$long, $($argument),*))),
            b'F' => Ok(JavaValue::Float(jni_call!($objects.env, v1_1.$float, $($argument),*))),
            b'D' => Ok(JavaValue::Double(jni_call!($objects.env, v1_1.$double, $($argument),*))),
            _ => Err(jni_call!($objects.env, v1_1.$object, $($argument),*)),
        }
    };
}

/// A primitive, or a reference that has not been counted yet.
type Raw<'call> = std::result::Result<JavaValue<'call>, jobject>;

impl<'call> Objects<'call> {
    /// # Safety
    /// As [`Self::made`].
    #[inline]
    unsafe fn value(&self, raw: Raw<'call>) -> JavaValue<'call> {
        // SAFETY: by the contract above.
        raw.unwrap_or_else(|reference| unsafe { self.made(reference) }.into())
    }

    /// Reads an instance field. Fails if the object has no such field.
    #[inline]
    pub fn get(&self, owner: Typed<'call, '_>, field: &Field) -> Result<JavaValue<'call>> {
        let info = field.info();
        if info.is_static || !owner.class.ancestry().any(|class| Arc::ptr_eq(class, &field.holder)) {
            return Err(Error::Mismatch);
        }
        // SAFETY: the object's class has this field, and the function fits its type.
        unsafe {
            Ok(self.value(by_kind!(
                self,
                info.kind,
                [
                    GetBooleanField,
                    GetByteField,
                    GetCharField,
                    GetShortField,
                    GetIntField,
                    GetLongField,
                    GetFloatField,
                    GetDoubleField,
                    GetObjectField
                ],
                owner.object.raw(),
                info.id as jfieldID
            )))
        }
    }

    /// Reads a static field as it is now, whether or not its class has been initialised.
    pub fn get_static(&self, field: &Field) -> Result<JavaValue<'call>> {
        let (info, class) = (field.info(), self.class_object(&field.holder)?);
        if !info.is_static {
            return Err(Error::Mismatch);
        }
        // SAFETY: the class is loaded and has this field, and the function fits its type.
        unsafe {
            Ok(self.value(by_kind!(
                self,
                info.kind,
                [
                    GetStaticBooleanField,
                    GetStaticByteField,
                    GetStaticCharField,
                    GetStaticShortField,
                    GetStaticIntField,
                    GetStaticLongField,
                    GetStaticFloatField,
                    GetStaticDoubleField,
                    GetStaticObjectField
                ],
                class.raw(),
                info.id as jfieldID
            )))
        }
    }

    /// The methods of this name, overriding ones first, without bridges. Constructors are `<init>`.
    pub fn methods_named(&self, class: &Arc<ClassInfo>, name: &str) -> Result<Vec<Method>> {
        let mut holders: Vec<&Arc<ClassInfo>> = class.ancestry().collect();
        let mut next = 0;
        while let Some(&holder) = holders.get(next) {
            let is_new =
                |interface: &&Arc<ClassInfo>| !holders.iter().any(|seen| Arc::ptr_eq(seen, interface));
            holders.extend(holder.interfaces.iter().filter(is_new).collect::<Vec<_>>());
            next += 1;
        }
        let mut found = Vec::new();
        for holder in holders.into_iter().take(if name == "<init>" { 1 } else { usize::MAX }) {
            if holder.methods.get().is_none() {
                let _ = holder.methods.set(self.declared_methods(self.class_object(holder)?)?);
            }
            let methods = holder.methods.get().into_iter().flatten().enumerate();
            let named = methods.filter(|(_, method)| method.name == name && method.modifiers & BRIDGE == 0);
            found.extend(named.map(|(position, _)| Method { holder: holder.clone(), position }));
        }
        Ok(found)
    }

    /// A method's bytecode, and its class's constant pool with the count in front, as in a class file.
    /// None if the bytecode is longer than `limit`, or there is none.
    pub fn short_body(&self, method: &Method, limit: usize) -> Option<(Vec<u8>, Vec<u8>)> {
        let class = self.class_object(&method.holder).ok()?;
        self.vm.require(Capability::Bytecodes).ok()?;
        let (mut length, mut bytes, mut count) = (0, ptr::null_mut(), 0);
        // SAFETY: the reference keeps the method loaded, and the JVM hands over both arrays.
        unsafe {
            call!(self.vm, GetBytecodes, method.info().id as *mut c_void, &mut length, &mut bytes).ok()?;
            let code = Some(self.vm.take_array(bytes, length)).filter(|code| code.len() <= limit)?;
            call!(self.vm, GetConstantPool, class.raw().cast(), &mut count, &mut length, &mut bytes).ok()?;
            Some((code, [&(count as u16).to_be_bytes()[..], &self.vm.take_array(bytes, length)].concat()))
        }
    }

    /// Runs Java code. `receiver` is None for a static method or a constructor. Fails, without a call,
    /// if the receiver or an argument does not fit.
    pub fn invoke(
        &self,
        receiver: Option<Typed<'call, '_>>,
        method: &Method,
        arguments: &[JavaValue<'call>],
    ) -> Result<std::result::Result<JavaValue<'call>, Thrown<'call>>> {
        let (info, values) = (method.info(), self.fit(method, arguments)?);
        // A receiver keeps its class loaded, and stands in where no class is needed.
        let class = match receiver {
            Some(receiver) if !method.is_static() => receiver.object,
            _ => self.class_object(&method.holder)?,
        };
        let (id, values) = (info.id as jmethodID, values.as_ptr());
        let is_constructor = info.name == "<init>";
        // SAFETY: the receiver and each argument were checked against the method, whose class is loaded.
        unsafe {
            let raw = match receiver {
                _ if info.name == "<clinit>" => return Err(Error::Mismatch),
                None if is_constructor => Err(jni_call!(self.env, v1_1.NewObjectA, class.raw(), id, values)),
                _ if method.is_static() && info.result == b'V' => {
                    jni_call!(self.env, v1_1.CallStaticVoidMethodA, class.raw(), id, values);
                    Ok(JavaValue::Null)
                }
                _ if method.is_static() => by_kind!(
                    self,
                    info.result,
                    [
                        CallStaticBooleanMethodA,
                        CallStaticByteMethodA,
                        CallStaticCharMethodA,
                        CallStaticShortMethodA,
                        CallStaticIntMethodA,
                        CallStaticLongMethodA,
                        CallStaticFloatMethodA,
                        CallStaticDoubleMethodA,
                        CallStaticObjectMethodA
                    ],
                    class.raw(),
                    id,
                    values
                ),
                Some(Typed { object, class })
                    if !is_constructor && class.has_supertype(&|it| ptr::eq(it, &*method.holder)) =>
                {
                    if info.result == b'V' {
                        jni_call!(self.env, v1_1.CallVoidMethodA, object.raw(), id, values);
                        Ok(JavaValue::Null)
                    } else {
                        by_kind!(
                            self,
                            info.result,
                            [
                                CallBooleanMethodA,
                                CallByteMethodA,
                                CallCharMethodA,
                                CallShortMethodA,
                                CallIntMethodA,
                                CallLongMethodA,
                                CallFloatMethodA,
                                CallDoubleMethodA,
                                CallObjectMethodA
                            ],
                            object.raw(),
                            id,
                            values
                        )
                    }
                }
                _ => return Err(Error::Mismatch),
            };
            Ok(self.take_thrown().map_or_else(|| Ok(self.value(raw)), Err))
        }
    }

    fn take_thrown(&self) -> Option<Thrown<'call>> {
        // SAFETY: these calls are allowed with an exception pending, and it is cleared before any other.
        unsafe {
            let thrown = jni_call!(self.env, v1_2.ExceptionCheck)
                .then(|| jni_call!(self.env, v1_1.ExceptionOccurred))?;
            jni_call!(self.env, v1_1.ExceptionClear);
            self.made(thrown).map(Thrown)
        }
    }

    /// Converts as Java would for a call, and also narrows an `int` that fits.
    fn fit(&self, method: &Method, arguments: &[JavaValue<'call>]) -> Result<Vec<jvalue>> {
        if arguments.len() != method.parameters().len() {
            return Err(Error::Mismatch);
        }
        let fit_one = |(position, (descriptor, argument)): (usize, (&String, &JavaValue<'call>))| {
            Some(match (descriptor.as_bytes()[0], *argument) {
                (b'Z', JavaValue::Bool(z)) => jvalue { z },
                (b'C', JavaValue::Char(c)) => jvalue { c },
                (b'B', JavaValue::Int(int)) => jvalue { b: int.try_into().ok()? },
                (b'S', JavaValue::Int(int)) => jvalue { s: int.try_into().ok()? },
                (b'I', JavaValue::Int(i)) => jvalue { i },
                (b'J', JavaValue::Int(int)) => jvalue { j: int.into() },
                (b'J', JavaValue::Long(j)) => jvalue { j },
                (b'F' | b'D', number) => {
                    let d = match number {
                        JavaValue::Int(int) => int.into(),
                        JavaValue::Long(long) => long as f64,
                        JavaValue::Float(float) => float.into(),
                        JavaValue::Double(double) => double,
                        _ => return None,
                    };
                    if descriptor == "F" { jvalue { f: d as f32 } } else { jvalue { d } }
                }
                (b'L' | b'[', JavaValue::Null) => jvalue { l: ptr::null_mut() },
                (b'L' | b'[', JavaValue::Object(object))
                    if descriptor == "Ljava/lang/Object;"
                        || self.fits_parameter(method, position, object)? =>
                {
                    jvalue { l: object.raw() }
                }
                _ => return None,
            })
        };
        method
            .parameters()
            .iter()
            .zip(arguments)
            .enumerate()
            .map(fit_one)
            .collect::<Option<_>>()
            .ok_or(Error::Mismatch)
    }

    /// Asks reflection, because two loaders can each have a class of the parameter's name.
    fn fits_parameter(&self, method: &Method, position: usize, argument: Object<'call>) -> Option<bool> {
        let (id, class) = (method.info().id as jmethodID, self.class_object(&method.holder).ok()?);
        // SAFETY: the method is the class's; each result is checked for an exception and for null before use.
        unsafe {
            let checked = |raw| if self.take_thrown().is_some() { None } else { self.made(raw) };
            let reflected =
                checked(jni_call!(self.env, v1_2.ToReflectedMethod, class.raw(), id, method.is_static()))?;
            let kind = self.class_object_of(reflected).ok()?.raw();
            let getter = jni_call!(
                self.env,
                v1_1.GetMethodID,
                kind,
                c"getParameterTypes".as_ptr(),
                c"()[Ljava/lang/Class;".as_ptr()
            );
            if self.take_thrown().is_some() {
                return None;
            }
            let types =
                checked(jni_call!(self.env, v1_1.CallObjectMethodA, reflected.raw(), getter, ptr::null()))?;
            let wanted =
                checked(jni_call!(self.env, v1_1.GetObjectArrayElement, types.raw(), position as i32))?;
            Some(jni_call!(self.env, v1_1.IsInstanceOf, argument.raw(), wanted.raw()))
        }
    }

    pub(super) fn declared_fields(&self, class: Object<'call>) -> Result<Vec<FieldInfo>> {
        let (class, mut count, mut ids) = (class.raw().cast(), 0, ptr::null_mut());
        // SAFETY: the JVM checks the class, and hands over the array and the strings.
        unsafe {
            call!(self.vm, GetClassFields, class, &mut count, &mut ids)?;
            let describe = |id| {
                let (mut name, mut descriptor, mut modifiers) = (ptr::null_mut(), ptr::null_mut(), 0);
                call!(self.vm, GetFieldModifiers, class, id, &mut modifiers)?;
                call!(self.vm, GetFieldName, class, id, &mut name, &mut descriptor, ptr::null_mut())?;
                let (name, kind) = (self.vm.take_string(name), self.vm.take_string(descriptor).as_bytes()[0]);
                Ok(FieldInfo { name, kind, is_static: modifiers & STATIC != 0, id: id as usize })
            };
            self.vm.take_array(ids, count).into_iter().map(describe).collect()
        }
    }

    fn declared_methods(&self, class: Object<'call>) -> Result<Vec<MethodInfo>> {
        let (mut count, mut ids) = (0, ptr::null_mut());
        // SAFETY: the reference keeps the methods loaded; the JVM hands over the array and the strings.
        unsafe {
            call!(self.vm, GetClassMethods, class.raw().cast(), &mut count, &mut ids)?;
            let describe = |id| {
                let (mut name, mut descriptor, mut modifiers) = (ptr::null_mut(), ptr::null_mut(), 0);
                call!(self.vm, GetMethodModifiers, id, &mut modifiers)?;
                call!(self.vm, GetMethodName, id, &mut name, &mut descriptor, ptr::null_mut())?;
                let (name, descriptor) = (self.vm.take_string(name), self.vm.take_string(descriptor));
                let (parameters, result) = split_descriptor(&descriptor).ok_or(Error::Mismatch)?;
                Ok(MethodInfo { name, parameters, result, modifiers, id: id as usize })
            };
            self.vm.take_array(ids, count).into_iter().map(describe).collect()
        }
    }
}

/// Each parameter's descriptor, and the first letter of the result's.
fn split_descriptor(descriptor: &str) -> Option<(Vec<String>, u8)> {
    let (mut rest, mut parameters) = (descriptor.strip_prefix('(')?, Vec::new());
    while !rest.starts_with(')') {
        let element = rest.trim_start_matches('[');
        let length = if element.starts_with('L') { element.find(';')? + 1 } else { 1 };
        let parameter;
        (parameter, rest) = rest.split_at_checked(rest.len() - element.len() + length)?;
        parameters.push(parameter.into());
    }
    Some((parameters, *rest.as_bytes().get(1)?))
}
