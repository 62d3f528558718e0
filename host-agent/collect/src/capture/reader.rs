//! The steps that all of evaluation shares: finding an object's class, and turning it into a plain value.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use sandweft_jvm::objects::{ClassInfo, JavaValue, Object, Objects, Typed};

use super::value::Outcome;
use super::{Access, Failure, Value, jdk};

/// A longer string fails the expression, since any part of it could give a wrong answer.
pub const MAX_TEXT_UNITS: usize = 4 << 20;
const CACHED_CLASSES: usize = 6;

/// What was worked out for the first few classes seen at one place. Reading it takes no lock.
pub struct ClassCache<T>([OnceLock<(Arc<ClassInfo>, T)>; CACHED_CLASSES]);

impl<T> Default for ClassCache<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Clone> ClassCache<T> {
    #[inline]
    pub fn with<'call, R>(
        &self,
        objects: &Objects<'call>,
        object: Object<'call>,
        work_out: impl FnOnce(&Arc<ClassInfo>) -> Result<T, Failure>,
        body: impl FnOnce(Typed<'call, '_>, &T) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        let mut found = None;
        let known = self.0.iter().map_while(OnceLock::get).map(|(class, _)| class);
        let (typed, position) = objects.typed(object, known, &mut found)?;
        if let Some((_, cached)) = position.and_then(|position| self.0[position].get()) {
            return body(typed, cached);
        }
        let worked_out = work_out(typed.class())?;
        if let Some(vacant) = self.0.iter().find(|entry| entry.get().is_none()) {
            let _ = vacant.set((typed.class().clone(), worked_out.clone()));
        }
        body(typed, &worked_out)
    }
}

#[derive(Clone, Copy)]
pub struct Reader<'a, 'call> {
    pub objects: &'a Objects<'call>,
    pub access: &'a Access,
    pub classes: &'a ClassCache<()>,
}

impl<'call> Reader<'_, 'call> {
    pub fn typed<R>(
        self,
        object: Object<'call>,
        body: impl FnOnce(Typed<'call, '_>) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        self.classes.with(self.objects, object, |_| Ok(()), |typed, ()| body(typed))
    }

    /// A field of one of the JDK's classes, as `holder` declares it.
    pub fn jdk_field(
        self,
        typed: Typed<'call, '_>,
        holder: &str,
        name: &str,
    ) -> Result<JavaValue<'call>, Failure> {
        let field =
            typed.class().ancestry().find(|class| class.name == holder).and_then(|class| class.field(name));
        Ok(self
            .objects
            .get(typed, &field.ok_or_else(|| Failure::new(format_args!("{holder} has no field {name}")))?)?)
    }

    /// The first `limit` units, if the object is a string.
    pub fn text(self, object: Object<'call>, limit: usize) -> Option<String> {
        let mut units = Vec::new();
        self.objects.read_string(object, limit, &mut units).then(|| decoded(&units))
    }

    /// If the value is a string, whether it starts with `text`, or with `whole` equals it. It copies no
    /// more of the string than that takes, and allocates nothing.
    #[inline]
    pub fn starts_with(self, value: &Value<'call>, text: &str, whole: bool) -> Option<bool> {
        thread_local! {
            static UNITS: RefCell<Vec<u16>> = const { RefCell::new(Vec::new()) };
        }
        let &Value::Object(object) = value else { return None };
        UNITS.with_borrow_mut(|units| {
            // Text has no more UTF-16 units than bytes.
            self.objects.read_string(object, text.len() + 1, units).then(|| {
                let mut units = units.iter().copied();
                text.encode_utf16().all(|unit| units.next() == Some(unit))
                    && !(whole && units.next().is_some())
            })
        })
    }

    /// Copies a string or a box; leaves anything else as it is.
    #[inline]
    pub fn unboxed(self, value: Value<'call>) -> Outcome<'call> {
        let Value::Object(object) = value else { return Ok(value) };
        self.unboxed_or(object, |_| Ok(value))
    }

    /// As [`Self::unboxed`], and an enum constant or another value of the JDK becomes its text.
    #[inline]
    pub fn simplified(self, value: Value<'call>) -> Outcome<'call> {
        let Value::Object(object) = value else { return Ok(value) };
        self.unboxed_or(object, |typed| {
            if jdk::prints_itself(typed.class()) {
                self.unboxed(self.call_named(typed, "toString", &[])?)
            } else if typed.class().is_a("java.lang.Enum") {
                self.unboxed(self.jdk_field(typed, "java.lang.Enum", "name")?.into())
            } else {
                Ok(value)
            }
        })
    }

    fn unboxed_or(
        self,
        object: Object<'call>,
        other: impl FnOnce(Typed<'call, '_>) -> Outcome<'call>,
    ) -> Outcome<'call> {
        let mut units = Vec::new();
        if self.objects.read_string(object, MAX_TEXT_UNITS + 1, &mut units) {
            if units.len() > MAX_TEXT_UNITS {
                return Err(Failure::new(format_args!("a string has more than {MAX_TEXT_UNITS} characters")));
            }
            return Ok(Value::Text(decoded(&units)));
        }
        self.typed(object, |typed| match jdk::is_box(typed.class()) {
            true => Ok(self.jdk_field(typed, &typed.class().name, "value")?.into()),
            false => other(typed),
        })
    }

    /// Java's string conversion. An application's `toString` runs only if it may be called.
    pub fn converted_to_text(self, value: Value<'call>) -> Result<String, Failure> {
        let value = match self.simplified(value)? {
            Value::Object(object) => self.typed(object, |typed| {
                self.check_call(typed.class(), "toString")?;
                self.unboxed(self.call_named(typed, "toString", &[])?)
            })?,
            Value::List(items) => {
                let texts = items.into_iter().map(|item| self.converted_to_text(item));
                Value::Text(format!("[{}]", texts.collect::<Result<Vec<_>, _>>()?.join(", ")))
            }
            plain => plain,
        };
        value.plain_text().ok_or_else(|| Failure::new("a map cannot be turned into text"))
    }
}

/// Most strings are ASCII, for which this is several times quicker than the general decoder.
fn decoded(units: &[u16]) -> String {
    let is_ascii = units.iter().fold(0, |all, unit| all | unit) < 0x80;
    let narrowed = is_ascii.then(|| String::from_utf8(units.iter().map(|&unit| unit as u8).collect()).ok());
    narrowed.flatten().unwrap_or_else(|| String::from_utf16_lossy(units))
}
