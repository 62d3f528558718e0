//! Lets expressions read what [`super::marked_snapshot`] has copied, as if it were the objects.

use serde_json::Value as Json;

use super::snapshot::{ABRIDGED, MORE, TYPE};
use super::value::Outcome;
use super::{Failure, Value};

impl Value<'_> {
    pub fn of_copy(copy: &Json) -> Self {
        match copy {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => match number.as_i64() {
                Some(long) => i32::try_from(long).map_or(Self::Long(long), Self::Int),
                None => Self::Float(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => Self::Text(text.clone()),
            Json::Array(items) => Self::List(items.iter().map(Self::of_copy).collect()),
            Json::Object(entries) => Self::Map(
                entries.iter().map(|(key, value)| (Self::Text(key.clone()), Self::of_copy(value))).collect(),
            ),
        }
    }

    /// Fails for a part of a copy that stands for more than it holds, since it would give wrong answers.
    pub(super) fn whole(self) -> Result<Self, Failure> {
        let is_abridged = match &self {
            Self::List(items) => items.last().is_some_and(Self::is_mark),
            Self::Map(entries) => entries.iter().any(|(key, rest)| key.is_text(MORE) && rest.is_mark()),
            other => other.is_mark(),
        };
        if is_abridged {
            return Err(Failure::new(
                "that value was not copied whole; -x, -M and 1,000 elements bound a copy",
            ));
        }
        Ok(self)
    }

    /// It need not be whole, if the part that was copied has this key.
    pub(super) fn with_key(self, key: &Self) -> Result<Self, Failure> {
        let has_key = match &self {
            Self::List(items) => {
                key.integer().is_some_and(|index| (0..items.len() as i64 - 1).contains(&index))
            }
            Self::Map(entries) => {
                key.plain_text().is_some_and(|key| entries.iter().any(|(held, _)| held.is_text(&key)))
            }
            _ => false,
        };
        if has_key { Ok(self) } else { self.whole() }
    }

    fn is_mark(&self) -> bool {
        matches!(self, Self::Text(text) if text.starts_with(ABRIDGED))
    }

    fn is_text(&self, wanted: &str) -> bool {
        matches!(self, Self::Text(text) if text == wanted)
    }

    pub fn of_class_name(name: &str) -> Self {
        Self::of_copy(&serde_json::json!({TYPE: "java.lang.Class", "name": name}))
    }
}

/// A property or a getter of a copied object. None if `owner` is something else.
pub(super) fn member<'call>(owner: &Value<'call>, name: &str) -> Option<Outcome<'call>> {
    let Value::Map(fields) = owner else { return None };
    let field = |name: &str| fields.iter().find(|(key, _)| key.is_text(name)).map(|(_, value)| value);
    let Some(Value::Text(class)) = field(TYPE) else { return None };
    let mut rest = name.strip_prefix("get").or(name.strip_prefix("is")).unwrap_or(name).chars();
    let property: String = rest.next().into_iter().flat_map(char::to_lowercase).chain(rest).collect();
    Some(match (field(name).or_else(|| field(&property)), property.as_str()) {
        (Some(value), _) => Ok(value.clone()),
        (None, "class") => Ok(Value::of_class_name(class)),
        // A copy leaves out a cause that is not there.
        (None, "cause") if field("stackTrace").is_some() => Ok(Value::Null),
        (None, _) => {
            Err(Failure::new(format_args!("the copy of {class} has no field {property}, and no methods")))
        }
    })
}
