//! What `owner.name` and `owner.name(arguments)` mean for each class, worked out once.

use std::sync::Arc;

use sandweft_jvm::objects::{ClassInfo, Field, Method, Object};
use sandweft_weaver::{GETTER_LENGTH, returned_field};

use super::reader::{ClassCache, Reader};
use super::value::Outcome;
use super::{Failure, Value, containers, jdk, text};

#[derive(Clone)]
pub enum Resolved {
    Field(Field),
    Methods(Arc<[Method]>),
    Class,
    /// The owner is a string or a box, and is copied first.
    Plain,
    /// The owner is an array, a collection or a map.
    Container,
    Failed(Failure),
}

/// A property has no arguments; a call has a list of them.
pub type Arguments<'a, 'call> = Option<&'a [Value<'call>]>;

impl<'call> Reader<'_, 'call> {
    #[inline]
    pub fn member(
        self,
        cache: &ClassCache<Resolved>,
        owner: Value<'call>,
        name: &str,
        arguments: Arguments<'_, 'call>,
    ) -> Outcome<'call> {
        let Value::Object(object) = owner else { return self.plain_member(&owner, None, name, arguments) };
        let resolve = |class: &Arc<ClassInfo>| self.resolve(class, name, arguments.map(<[_]>::len));
        cache.with(self.objects, object, resolve, |typed, resolved| match resolved {
            Resolved::Field(field) => Ok(self.objects.get(typed, field)?.into()),
            Resolved::Methods(methods) if arguments.is_none_or(<[_]>::is_empty) => {
                self.call_getter(typed, name, &methods[0])
            }
            Resolved::Methods(methods) => {
                self.call_best(Some(typed), typed.class(), name, methods, arguments.unwrap_or_default())
            }
            Resolved::Class => Ok(Value::Object(self.objects.class_object_of(object)?)),
            Resolved::Plain => self.plain_member(&self.unboxed(owner)?, Some(object), name, arguments),
            Resolved::Container => self.container_member(typed, name, arguments),
            Resolved::Failed(failure) => Err(failure.clone()),
        })
    }

    /// `original` is the string or box that `owner` is a copy of, if any.
    fn plain_member(
        self,
        owner: &Value<'call>,
        original: Option<Object<'call>>,
        name: &str,
        arguments: Arguments<'_, 'call>,
    ) -> Outcome<'call> {
        let native = match (owner, name, arguments.unwrap_or_default()) {
            (Value::Null, ..) => Some(Value::Null),
            (Value::List(_) | Value::Map(_), ..) => return self.literal_member(owner, name, arguments),
            (_, "toString", []) => owner.plain_text().map(Value::Text),
            (_, "equals", [other]) => Some(Value::Bool(self.equal(owner.clone(), other.clone())?)),
            (Value::Text(owner), _, arguments) => {
                let arguments = arguments.iter().map(|argument| self.unboxed(argument.clone()));
                text::method(owner, name, &arguments.collect::<Result<Vec<_>, _>>()?)
            }
            _ => None,
        };
        if let Some(value) = native {
            return Ok(value);
        }
        let object = original.map_or_else(|| self.boxed(owner), |object| Ok(Some(object)))?;
        let object = object.ok_or_else(|| Failure::new(format_args!("this value has no {name}")))?;
        if matches!(name, "class" | "getClass") {
            return Ok(Value::Object(self.objects.class_object_of(object)?));
        }
        self.typed(object, |typed| {
            self.check_call(typed.class(), name)?;
            self.call_named(typed, name, arguments.unwrap_or_default())
        })
    }

    fn resolve(
        self,
        class: &Arc<ClassInfo>,
        name: &str,
        argument_count: Option<usize>,
    ) -> Result<Resolved, Failure> {
        if matches!((name, argument_count), ("class", None) | ("getClass", Some(0))) {
            return Ok(Resolved::Class);
        } else if jdk::is_string(class) || jdk::is_box(class) {
            return Ok(Resolved::Plain);
        } else if containers::answers(class, name, argument_count, self.access) {
            return Ok(Resolved::Container);
        }
        let resolved = match argument_count {
            Some(count) => self.resolve_call(class, name, count)?,
            None => self.resolve_property(class, name)?,
        };
        Ok(match resolved {
            Resolved::Field(field) if !self.access.may_read(&field) => Resolved::Failed(Failure::new(
                format_args!("{name} is declared outside the tenant's `classes`"),
            )),
            allowed => allowed,
        })
    }

    fn resolve_call(
        self,
        class: &Arc<ClassInfo>,
        name: &str,
        argument_count: usize,
    ) -> Result<Resolved, Failure> {
        let mut methods = self.objects.methods_named(class, name)?;
        methods.retain(|method| method.parameters().len() == argument_count);
        let Some(first) = methods.first() else {
            let class = &class.name;
            let failure = format!("{class} has no method {name} with {argument_count} parameters");
            return Ok(Resolved::Failed(Failure::new(failure)));
        };
        let refusal = self.check_call(class, name).err();
        let field = self.field_behind(first).filter(|field| refusal.is_some() || self.access.may_read(field));
        Ok(field
            .map(Resolved::Field)
            .or(refusal.map(Resolved::Failed))
            .unwrap_or(Resolved::Methods(methods.into())))
    }

    /// A getter that can be used, else the field, else a method of that very name, as records have.
    fn resolve_property(self, class: &Arc<ClassInfo>, name: &str) -> Result<Resolved, Failure> {
        let mut characters = name.chars();
        let capitalised: String =
            characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect();
        let mut refused = None;
        let mut try_getter = |getter: &str| {
            let is_getter = |method: &Method| method.parameters().is_empty() && !method.returns_nothing();
            if !self.objects.methods_named(class, getter)?.iter().any(is_getter) {
                return Ok(None);
            }
            Ok::<_, Failure>(match self.resolve_call(class, getter, 0)? {
                Resolved::Failed(failure) => refused.replace(failure).and(None),
                usable => Some(usable),
            })
        };
        for getter in [format!("get{capitalised}"), format!("is{capitalised}")] {
            if let Some(resolved) = try_getter(&getter)? {
                return Ok(resolved);
            }
        }
        if let Some(field) = class.field(name).filter(|field| !field.is_static()) {
            return Ok(Resolved::Field(field));
        }
        // `params[0].poll` must not take an element, so only an accessor that is a field will do.
        if let field @ Resolved::Field(_) = self.resolve_call(class, name, 0)? {
            return Ok(field);
        }
        Ok(Resolved::Failed(refused.unwrap_or_else(|| {
            let known: Vec<String> = class
                .fields()
                .filter(|field| !field.is_static())
                .take(20)
                .map(|field| field.name().into())
                .collect();
            Failure::new(format_args!(
                "{} has no property {name}; its fields are {}",
                class.name,
                known.join(", ")
            ))
        })))
    }

    /// The field that the method returns, if that is all it does.
    fn field_behind(self, method: &Method) -> Option<Field> {
        if !method.parameters().is_empty() || method.is_static() {
            return None;
        }
        let (bytecode, pool) = self.objects.short_body(method, GETTER_LENGTH)?;
        let (owner, name) = returned_field(&bytecode, &pool)?;
        let owner = owner.replace('/', ".");
        let field = method.holder().ancestry().find(|class| class.name == owner)?.field(&name)?;
        method.returns_unchanged(&field).then_some(field)
    }
}
