//! Copies a value as JSON, bounded in depth and size, without running application code.

use sandweft_jvm::objects::{Object, Objects, Typed};
use serde_json::{Map, Value as Json};

use super::evaluate::MAX_REFERENCES;
use super::reader::{ClassCache, Reader};
use super::{Access, Failure, Value, jdk};
use crate::calls;

const MAX_DEPTH: usize = 8;
const MAX_SHOWN_ELEMENTS: usize = 1000;
const MAX_SHOWN_FRAMES: usize = 64;
/// What one value is taken to cost besides its text.
const OVERHEAD_BYTES: usize = 8;
pub(super) const TYPE: &str = "@type";
pub(super) const MORE: &str = "…";
/// No text has this code point. In a marked copy it starts each string that stands for more than it holds.
pub const ABRIDGED: &str = "\u{fdd0}";

/// An object becomes `{"@type": class, field: value, ...}`, a collection an array and a map an object,
/// down to `depth` levels; below that each is a string such as `a.B@1b6d3586`. Strings, boxes, enum
/// constants and the JDK's value types are always shown, and lists that the expression made use no level.
/// Past about `max_bytes`, `…` stands for the rest.
pub fn snapshot<'call>(
    objects: &Objects<'call>,
    value: &Value<'call>,
    depth: usize,
    max_bytes: usize,
) -> Json {
    copy(objects, value, depth, max_bytes, "")
}

/// As [`snapshot`], for expressions to read later. Take [`ABRIDGED`] out before it is shown.
pub fn marked_snapshot<'call>(
    objects: &Objects<'call>,
    value: &Value<'call>,
    depth: usize,
    max_bytes: usize,
) -> Json {
    copy(objects, value, depth, max_bytes, ABRIDGED)
}

fn copy<'call>(
    objects: &Objects<'call>,
    value: &Value<'call>,
    depth: usize,
    max_bytes: usize,
    mark: &str,
) -> Json {
    // It runs no method of the application's, so it has the rights of a probe with no grants.
    let (access, classes) = (Access::Probe(Default::default()), ClassCache::default());
    let mut copier =
        Copier { reader: Reader { objects, access: &access, classes: &classes }, room: max_bytes, mark };
    calls::suppressed(|| copier.value(value, depth.min(MAX_DEPTH)))
}

struct Copier<'a, 'call> {
    reader: Reader<'a, 'call>,
    room: usize,
    mark: &'a str,
}

impl<'call> Copier<'_, 'call> {
    fn value(&mut self, value: &Value<'call>, depth: usize) -> Json {
        self.room = self.room.saturating_sub(OVERHEAD_BYTES);
        match value {
            Value::Null => Json::Null,
            Value::Bool(flag) => (*flag).into(),
            Value::Int(_) | Value::Long(_) | Value::Identity { .. } => value.integer().into(),
            Value::Float(float) if float.is_finite() => (*float).into(),
            Value::Float(_) | Value::Char(_) | Value::Text(_) => {
                self.text(value.plain_text().unwrap_or_default())
            }
            Value::List(items) => self.list(items, items.len(), depth),
            Value::Map(entries) => self.map(entries, entries.len(), depth),
            Value::Object(object) => self
                .object(*object, depth)
                .unwrap_or_else(|failure| self.summary(format!("(unreadable: {failure})"))),
        }
    }

    fn is_full(&self) -> bool {
        self.room == 0 || self.reader.objects.references_made() > MAX_REFERENCES
    }

    fn text(&mut self, mut text: String) -> Json {
        if text.len() > self.room {
            text.truncate(text.floor_char_boundary(self.room));
            text = format!("{}{text}{MORE}", self.mark);
        }
        self.room = self.room.saturating_sub(text.len());
        text.into()
    }

    fn summary(&mut self, text: String) -> Json {
        self.text(self.mark.to_owned() + &text)
    }

    fn list(&mut self, items: &[Value<'call>], size: usize, depth: usize) -> Json {
        let mut copies: Vec<Json> =
            items.iter().map_while(|item| (!self.is_full()).then(|| self.value(item, depth))).collect();
        if copies.len() < size {
            copies.push(format!("{}{MORE} {} more", self.mark, size - copies.len()).into());
        }
        copies.into()
    }

    fn map(&mut self, entries: &[(Value<'call>, Value<'call>)], size: usize, depth: usize) -> Json {
        let mut copies = Map::new();
        for (key, value) in entries {
            if self.is_full() {
                break;
            }
            let mut key = match self.value(key, 0) {
                Json::String(text) => text.replace(ABRIDGED, ""),
                other => other.to_string(),
            };
            // Distinct keys can read alike, as 1 and "1" do.
            while copies.contains_key(&key) {
                key.push('\'');
            }
            copies.insert(key, self.value(value, depth));
        }
        if copies.len() < size {
            copies.insert(MORE.into(), format!("{}{} more", self.mark, size - copies.len()).into());
        }
        copies.into()
    }

    fn object(&mut self, object: Object<'call>, depth: usize) -> Result<Json, Failure> {
        let reader = self.reader;
        if let Some(text) = reader.text(object, self.room.saturating_add(1)) {
            return Ok(self.text(text));
        }
        let plain = reader.simplified(Value::Object(object))?;
        if !matches!(plain, Value::Object(_)) {
            return Ok(self.value(&plain, 0));
        }
        reader.typed(object, |typed| {
            let class = typed.class();
            if class.name == "java.lang.Class" {
                let name = reader.converted_to_text(reader.call_named(typed, "getName", &[])?)?;
                Ok(self.text(format!("class {name}")))
            } else if reader.is_open(object)? {
                self.container(typed, depth)
            } else if class.is_a("java.lang.Throwable") {
                self.throwable(typed, depth)
            } else if depth == 0 {
                Ok(self.summary(format!("{}@{:x}", class.name, reader.objects.identity_hash(object))))
            } else {
                self.fields(typed, depth, |_| true).map(Json::from)
            }
        })
    }

    fn container(&mut self, typed: Typed<'call, '_>, depth: usize) -> Result<Json, Failure> {
        let (reader, object) = (self.reader, typed.object());
        let (size, shown) = (reader.size(object)?, MAX_SHOWN_ELEMENTS.min(self.room / OVERHEAD_BYTES + 1));
        Ok(if depth == 0 && size > 0 {
            let mut descriptor = typed.class().name.as_str();
            let array = typed
                .class()
                .is_array()
                .then(|| sandweft_model::interception::take_source_type(&mut descriptor));
            self.summary(format!(
                "{}(size={size})",
                array.flatten().unwrap_or_else(|| typed.class().name.clone())
            ))
        } else if reader.is_map(object)? {
            self.map(&reader.entries(object, shown)?, size, depth.saturating_sub(1))
        } else {
            self.list(&reader.some_elements(object, 0..shown)?, size, depth.saturating_sub(1))
        })
    }

    /// The fields that are declared by the classes that `include` accepts.
    fn fields(
        &mut self,
        typed: Typed<'call, '_>,
        depth: usize,
        include: impl Fn(&str) -> bool,
    ) -> Result<Map<String, Json>, Failure> {
        let mut copies = Map::from_iter([(TYPE.into(), self.text(typed.class().name.clone()))]);
        for field in
            typed.class().fields().filter(|field| !field.is_static() && include(&field.holder().name))
        {
            if self.is_full() {
                copies.insert(MORE.into(), MORE.into());
                break;
            }
            let is_hidden = copies.contains_key(field.name());
            let name = if is_hidden {
                format!("{}.{}", field.holder().name, field.name())
            } else {
                field.name().into()
            };
            self.room = self.room.saturating_sub(name.len());
            copies.insert(name, self.value(&self.reader.objects.get(typed, &field)?.into(), depth - 1));
        }
        Ok(copies)
    }

    fn throwable(&mut self, typed: Typed<'call, '_>, depth: usize) -> Result<Json, Failure> {
        const THROWABLE: &str = "java.lang.Throwable";
        let (reader, class) = (self.reader, typed.class());
        let message = match jdk::is_harmless_call(class, "getMessage") {
            true => reader.call_named(typed, "getMessage", &[])?,
            false => reader.jdk_field(typed, THROWABLE, "detailMessage")?.into(),
        };
        if depth == 0 {
            let message = self.value(&message, 0).as_str().map(|message| format!(": {message}"));
            return Ok(format!("{}{}{}", self.mark, class.name, message.unwrap_or_default()).into());
        }
        let mut copies = self.fields(typed, depth, |holder| holder != THROWABLE)?;
        copies.insert("message".into(), self.value(&message, 0));
        let getters = reader.objects.methods_named(class, "getStackTrace")?;
        if getters.first().is_some_and(|getter| getter.holder().is_boot)
            && let Value::Object(frames) = reader.call_named(typed, "getStackTrace", &[])?
        {
            let as_text = |frame| match frame {
                Value::Object(frame) => {
                    reader.typed(frame, |frame| reader.call_named(frame, "toString", &[]))
                }
                other => Ok(other),
            };
            let shown: Result<Vec<_>, _> =
                reader.some_elements(frames, 0..MAX_SHOWN_FRAMES)?.into_iter().map(as_text).collect();
            copies.insert("stackTrace".into(), self.list(&shown?, reader.size(frames)?, 0));
        }
        // An exception with no cause refers to itself.
        if let Value::Object(cause) = reader.jdk_field(typed, THROWABLE, "cause")?.into()
            && !reader.objects.is_same(cause, typed.object())
        {
            copies.insert("cause".into(), self.value(&Value::Object(cause), depth - 1));
        }
        Ok(copies.into())
    }
}
