//! Real calls: choosing an overload, passing arguments, and swallowing what is thrown.

use std::sync::Arc;

use sandweft_jvm::Error;
use sandweft_jvm::objects::{ClassInfo, JavaValue, Method, Object, Thrown, Typed};

use super::reader::Reader;
use super::value::Outcome;
use super::{Failure, Value};

const OBJECT: &str = "Ljava/lang/Object;";

impl<'call> Reader<'_, 'call> {
    pub fn check_call(self, receiver: &ClassInfo, method: &str) -> Result<(), Failure> {
        if self.access.may_call(receiver, method) {
            return Ok(());
        }
        let class = &receiver.name;
        Err(Failure::new(format_args!(
            "calling {method} is not granted; add \"{class}.{method}\" to `allow.call`"
        )))
    }

    /// Calls without asking whether that is allowed.
    pub fn call_named(
        self,
        receiver: Typed<'call, '_>,
        name: &str,
        arguments: &[Value<'call>],
    ) -> Outcome<'call> {
        let overloads = self.objects.methods_named(receiver.class(), name)?;
        self.call_best(Some(receiver), receiver.class(), name, &overloads, arguments)
    }

    /// Calls a static method, or with `<init>` a constructor, without asking whether that is allowed.
    pub fn call_static(
        self,
        class: &Arc<ClassInfo>,
        name: &str,
        arguments: &[Value<'call>],
    ) -> Outcome<'call> {
        self.call_best(None, class, name, &self.objects.methods_named(class, name)?, arguments)
    }

    pub fn jdk_class(self, name: &str) -> Result<Arc<ClassInfo>, Failure> {
        Ok(self.objects.class_info(self.objects.jdk_class(name)?)?)
    }

    /// With no arguments there is no overload to choose.
    pub fn call_getter(self, receiver: Typed<'call, '_>, name: &str, getter: &Method) -> Outcome<'call> {
        let result = self.objects.invoke(Some(receiver), getter, &[])?;
        result.map(Value::from).map_err(|thrown| self.failure(name, thrown))
    }

    pub fn call_best(
        self,
        receiver: Option<Typed<'call, '_>>,
        class: &ClassInfo,
        name: &str,
        overloads: &[Method],
        arguments: &[Value<'call>],
    ) -> Outcome<'call> {
        let mut candidates: Vec<&Method> =
            overloads.iter().filter(|method| method.parameters().len() == arguments.len()).collect();
        candidates.sort_by_key(|method| method.parameters().iter().zip(arguments).map(distance).sum::<u32>());
        for method in candidates {
            let passed =
                method.parameters().iter().zip(arguments).map(|(to, value)| self.passed_as(value, to));
            let Some(passed) = passed.collect::<Result<Option<Vec<_>>, _>>()? else { continue };
            match self.objects.invoke(receiver, method, &passed) {
                Err(Error::Mismatch) => {}
                result => return result?.map(Value::from).map_err(|thrown| self.failure(name, thrown)),
            }
        }
        let class = &class.name;
        Err(Failure::new(match overloads {
            [] => format!("{class} has no method {name}"),
            _ => format!("no overload of {class}.{name} takes these arguments"),
        }))
    }

    /// None if the value cannot be passed for a parameter with this descriptor.
    pub fn passed_as(
        self,
        value: &Value<'call>,
        descriptor: &str,
    ) -> Result<Option<JavaValue<'call>>, Failure> {
        let is_primitive = descriptor.len() == 1;
        let value = if is_primitive { &self.unboxed(value.clone())? } else { value };
        let (primitive, box_class) = match *value {
            Value::Null => return Ok(Some(JavaValue::Null)),
            Value::Object(object) => return Ok(Some(JavaValue::Object(object))),
            Value::Text(ref text) if is_primitive => {
                let mut units = text.encode_utf16();
                return Ok(units.next().filter(|_| units.next().is_none()).map(JavaValue::Char));
            }
            Value::Text(ref text) => return Ok(Some(JavaValue::Object(self.objects.new_string(text)?))),
            Value::Bool(flag) => (JavaValue::Bool(flag), "java/lang/Boolean"),
            Value::Char(unit) => (JavaValue::Char(unit), "java/lang/Character"),
            Value::Int(int) if descriptor == "Ljava/lang/Long;" => (JavaValue::Int(int), "java/lang/Long"),
            Value::Int(int) => (JavaValue::Int(int), "java/lang/Integer"),
            Value::Long(long) => (JavaValue::Long(long), "java/lang/Long"),
            Value::Float(float) => (JavaValue::Double(float), "java/lang/Double"),
            Value::List(_) | Value::Map(_) | Value::Identity { .. } => return Ok(None),
        };
        if is_primitive {
            return Ok(Some(primitive));
        }
        let boxed = self.call_static(&self.jdk_class(box_class)?, "valueOf", std::slice::from_ref(value))?;
        self.passed_as(&boxed, OBJECT)
    }

    /// A plain value as the Java object that stands for it.
    pub fn boxed(self, value: &Value<'call>) -> Result<Option<Object<'call>>, Failure> {
        Ok(if let Some(JavaValue::Object(object)) = self.passed_as(value, OBJECT)? {
            Some(object)
        } else {
            None
        })
    }

    fn failure(self, method: &str, Thrown(exception): Thrown<'call>) -> Failure {
        let described = self.typed(exception, |typed| {
            let message = self.jdk_field(typed, "java.lang.Throwable", "detailMessage")?;
            let message = if let JavaValue::Object(text) = message { self.text(text, 500) } else { None };
            let message = message.map(|message| format!(": {message}")).unwrap_or_default();
            Ok(Failure::new(format_args!("{method} threw {}{message}", typed.class().name)))
        });
        described.unwrap_or_else(|failure| failure)
    }
}

/// How far a value is from a parameter's type, so that the overload that Java would choose is tried first.
fn distance((descriptor, value): (&String, &Value)) -> u32 {
    match (value, descriptor.as_str()) {
        (Value::Bool(_), "Z")
        | (Value::Char(_), "C")
        | (Value::Int(_), "I")
        | (Value::Long(_), "J")
        | (Value::Float(_), "D")
        | (Value::Text(_), "Ljava/lang/String;") => 0,
        (Value::Int(_), "J") => 1,
        (Value::Int(_) | Value::Long(_) | Value::Float(_), "F" | "D") => 2,
        (_, OBJECT) => 4,
        (_, reference) if reference.len() > 1 => 3,
        _ => 5,
    }
}
