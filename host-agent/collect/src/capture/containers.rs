//! Arrays, collections and maps. The JDK's own are read freely; others only by the operator.

use std::ops::Range;
use std::sync::Arc;

use sandweft_jvm::objects::{ClassInfo, JavaValue, Object, Typed};

use super::members::Arguments;
use super::reader::Reader;
use super::value::Outcome;
use super::{Access, Failure, Value, jdk};

/// An operation that must see every element fails on more than this.
pub const MAX_ELEMENTS: usize = 10_000;
const MAX_WRAPPERS: usize = 8;

const MAP: &str = "java.util.Map";
const COLLECTION: &str = "java.util.Collection";

/// Whether the member is one that [`Reader::container_member`] works out.
pub fn answers(class: &Arc<ClassInfo>, name: &str, argument_count: Option<usize>, access: &Access) -> bool {
    let is_map = class.is_a(MAP);
    let is_known = jdk::is_plain_container(class) || jdk::wrapped_field(class).is_some();
    if class.is_array() {
        return matches!(name, "length" | "size" | "isEmpty" | "contains");
    } else if !is_map && !class.is_a(COLLECTION) {
        return false;
    }
    match (name, argument_count) {
        ("size" | "isEmpty" | "empty", None) => is_known || access.is_operator(),
        // On a map, a property is a key.
        (_, None) => is_map && (is_known || access.is_operator() && class.field(name).is_none()),
        ("size" | "isEmpty", Some(0)) | ("get" | "contains" | "containsKey", Some(1)) => is_known,
        _ => false,
    }
}

impl<'call> Reader<'_, 'call> {
    pub fn container_member(
        self,
        owner: Typed<'call, '_>,
        name: &str,
        arguments: Arguments<'_, 'call>,
    ) -> Outcome<'call> {
        let object = owner.object();
        match (name, arguments.unwrap_or_default()) {
            ("size", []) => self.size(object).map(Value::count),
            ("length", []) if owner.class().is_array() => self.size(object).map(Value::count),
            ("isEmpty" | "empty", []) => Ok(Value::Bool(self.size(object)? == 0)),
            ("get", [key]) => self.index(Value::Object(object), key.clone()),
            ("contains", [item]) => self.has_equal(self.elements(Value::Object(object))?, item),
            ("containsKey", [key]) => Ok(Value::Bool(self.look_up(object, key)?.is_some())),
            _ => self.index(Value::Object(object), Value::Text(name.into())),
        }
    }

    /// A member of a list or map that the expression itself made.
    pub fn literal_member(
        self,
        owner: &Value<'call>,
        name: &str,
        arguments: Arguments<'_, 'call>,
    ) -> Outcome<'call> {
        if let Some(field) = super::copies::member(owner, name) {
            return field;
        }
        let size = match owner {
            Value::List(items) => items.len(),
            Value::Map(entries) => entries.len(),
            _ => 0,
        };
        match (owner, name, arguments.unwrap_or_default()) {
            (_, "size" | "length", []) => Ok(Value::count(size)),
            (_, "isEmpty" | "empty", []) => Ok(Value::Bool(size == 0)),
            (_, "get", [key]) => self.index(owner.clone(), key.clone()),
            (Value::List(_), "toString", []) => self.converted_to_text(owner.clone()).map(Value::Text),
            (Value::List(items), "contains", [item]) => self.has_equal(items.clone(), item),
            (Value::Map(_), _, []) => self.index(owner.clone(), Value::Text(name.into())),
            _ => Err(Failure::new(format_args!(
                "a list has no {name}; pick an element, as in params[0].{name}"
            ))),
        }
    }

    /// `owner[key]`. What is not there is null.
    pub fn index(self, owner: Value<'call>, key: Value<'call>) -> Outcome<'call> {
        let position = || {
            let position = self
                .unboxed(key.clone())?
                .integer()
                .ok_or_else(|| Failure::new("an index must be a number"))?;
            Ok::<_, Failure>(usize::try_from(position).unwrap_or(usize::MAX - 1))
        };
        let found = match owner {
            Value::Null => None,
            Value::List(items) => items.into_iter().nth(position()?),
            Value::Map(entries) => self.value_for(entries, &key)?,
            Value::Object(object) if self.is_map(object)? => self.look_up(object, &key)?,
            Value::Object(object) => position().and_then(|at| self.some_elements(object, at..at + 1))?.pop(),
            _ => return Err(Failure::new("only an array, a list or a map can be indexed")),
        };
        Ok(found.unwrap_or(Value::Null))
    }

    /// All the elements of an array or collection, or the values of a map.
    pub fn elements(self, owner: Value<'call>) -> Result<Vec<Value<'call>>, Failure> {
        let values = |entries: Vec<(Value<'call>, Value<'call>)>| {
            entries.into_iter().map(|(_, value)| value).collect()
        };
        match owner {
            Value::List(items) => Ok(items),
            Value::Map(entries) => Ok(values(entries)),
            Value::Object(object) if self.is_map(object)? => {
                all_of(self.entries(object, MAX_ELEMENTS + 1)?).map(values)
            }
            Value::Object(object) => all_of(self.some_elements(object, 0..MAX_ELEMENTS + 1)?),
            _ => Err(Failure::new("this value has no elements")),
        }
    }

    pub fn is_map(self, object: Object<'call>) -> Result<bool, Failure> {
        self.typed(object, |typed| Ok(typed.class().is_a(MAP)))
    }

    /// Whether it is an array, collection or map that can be read without running application code.
    pub fn is_open(self, object: Object<'call>) -> Result<bool, Failure> {
        self.typed(self.unwrapped(object)?, |typed| {
            let class = typed.class();
            Ok(class.is_array()
                || jdk::is_plain_container(class) && (class.is_a(MAP) || class.is_a(COLLECTION)))
        })
    }

    pub fn size(self, object: Object<'call>) -> Result<usize, Failure> {
        self.opened(object, |typed| match typed.class().is_array() {
            true => Ok(self.objects.array_length(typed)?),
            false => Ok(self.call_named(typed, "size", &[])?.integer().unwrap_or(0) as usize),
        })
    }

    pub fn some_elements(
        self,
        object: Object<'call>,
        range: Range<usize>,
    ) -> Result<Vec<Value<'call>>, Failure> {
        self.opened(object, |typed| {
            if typed.class().is_array() {
                Ok(self.objects.array_elements(typed, range)?.into_iter().map(Value::from).collect())
            } else if typed.class().is_a("java.util.List") && range.len() == 1 {
                let exists = range.start < self.size(typed.object())?;
                exists
                    .then(|| self.call_named(typed, "get", &[Value::count(range.start)]))
                    .into_iter()
                    .collect()
            } else {
                Ok(self
                    .iterate(typed, range.end.min(MAX_ELEMENTS + 1))?
                    .into_iter()
                    .skip(range.start)
                    .collect())
            }
        })
    }

    pub fn entries(
        self,
        map: Object<'call>,
        limit: usize,
    ) -> Result<Vec<(Value<'call>, Value<'call>)>, Failure> {
        let entry_set = self.opened(map, |typed| self.call_named(typed, "entrySet", &[]))?;
        let entries = self.on_object(entry_set, |typed| self.iterate(typed, limit))?;
        let pair = |typed: Typed<'call, '_>| {
            Ok((self.call_named(typed, "getKey", &[])?, self.call_named(typed, "getValue", &[])?))
        };
        entries.into_iter().map(|entry| self.on_object(entry, pair)).collect()
    }

    fn look_up(self, map: Object<'call>, key: &Value<'call>) -> Result<Option<Value<'call>>, Failure> {
        let key = self.unboxed(key.clone())?;
        self.opened(map, |typed| {
            let is_harmless = jdk::has_harmless_lookup(typed.class()) && self.has_keys_like(map, &key)?;
            if !is_harmless && jdk::is_plain_container(typed.class()) && self.size(map)? <= MAX_ELEMENTS {
                // Compared by value, so that 7 finds a Long and "PAID" an enum constant.
                return self.value_for(self.entries(map, MAX_ELEMENTS)?, &key);
            } else if !is_harmless {
                self.check_call(typed.class(), "get")?;
            }
            let key = std::slice::from_ref(&key);
            Ok(match self.call_named(typed, "get", key)? {
                Value::Null => matches!(self.call_named(typed, "containsKey", key)?, Value::Bool(true))
                    .then_some(Value::Null),
                value => Some(value),
            })
        })
    }

    /// Whether the map's own `get` would find this key: judging by one of them, its keys are of that type.
    fn has_keys_like(self, map: Object<'call>, key: &Value<'call>) -> Result<bool, Failure> {
        let Some((first, _)) = self.entries(map, 1)?.pop() else { return Ok(false) };
        let first = self.unboxed(first)?;
        Ok(!matches!(key, Value::Object(_)) && std::mem::discriminant(&first) == std::mem::discriminant(key))
    }

    fn value_for(
        self,
        entries: Vec<(Value<'call>, Value<'call>)>,
        key: &Value<'call>,
    ) -> Result<Option<Value<'call>>, Failure> {
        for (held, value) in entries {
            if self.equal(held, key.clone())? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn has_equal(self, items: Vec<Value<'call>>, wanted: &Value<'call>) -> Outcome<'call> {
        let found = self.value_for(items.into_iter().map(|item| (item, Value::Null)).collect(), wanted)?;
        Ok(Value::Bool(found.is_some()))
    }

    fn iterate(self, collection: Typed<'call, '_>, limit: usize) -> Result<Vec<Value<'call>>, Failure> {
        self.on_object(self.call_named(collection, "iterator", &[])?, |iterator| {
            let [has_next, next] =
                ["hasNext", "next"].map(|name| self.objects.methods_named(iterator.class(), name));
            let (has_next, next, mut items) = (has_next?, next?, Vec::new());
            let call = |name, methods| self.call_best(Some(iterator), iterator.class(), name, methods, &[]);
            while items.len() < limit && matches!(call("hasNext", &has_next)?, Value::Bool(true)) {
                items.push(call("next", &next)?);
            }
            Ok(items)
        })
    }

    fn on_object<R>(
        self,
        value: Value<'call>,
        body: impl FnOnce(Typed<'call, '_>) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        let Value::Object(object) = value else { return Err(Failure::new("a collection returned null")) };
        self.typed(object, body)
    }

    /// Runs `body` on the container inside any wrappers, if it may be read.
    fn opened<R>(
        self,
        object: Object<'call>,
        body: impl FnOnce(Typed<'call, '_>) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        if self.is_open(object)? {
            return self.typed(self.unwrapped(object)?, body);
        }
        self.typed(object, |typed| {
            let class = typed.class();
            if !class.is_a(MAP) && !class.is_a("java.lang.Iterable") {
                return Err(Failure::new(format_args!(
                    "{} is not an array, a collection or a map",
                    class.name
                )));
            }
            self.check_call(class, if class.is_a(MAP) { "get" } else { "iterator" })?;
            body(typed)
        })
    }

    fn unwrapped(self, mut object: Object<'call>) -> Result<Object<'call>, Failure> {
        for _ in 0..MAX_WRAPPERS {
            let inner = self.typed(object, |typed| {
                let field = jdk::wrapped_field(typed.class()).and_then(|name| typed.class().field(name));
                Ok(field.map(|field| self.objects.get(typed, &field)).transpose()?)
            })?;
            let Some(JavaValue::Object(inner)) = inner else { break };
            object = inner;
        }
        Ok(object)
    }
}

fn all_of<T>(items: Vec<T>) -> Result<Vec<T>, Failure> {
    if items.len() > MAX_ELEMENTS {
        return Err(Failure::new(format_args!("a collection has more than {MAX_ELEMENTS} elements")));
    }
    Ok(items)
}
