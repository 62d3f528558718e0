//! Lets expressions read what [`super::snapshot`] has copied, as if it were the objects.

use serde_json::Value as Json;

use super::snapshot::MORE;
use super::value::Outcome;
use super::{Failure, Value};

const TYPE: &str = "@type";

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
        let is_text =
            |value: &Self, test: &dyn Fn(&str) -> bool| matches!(value, Self::Text(text) if test(text));
        let has_key =
            |entries: &[(Self, Self)], name| entries.iter().any(|(key, _)| is_text(key, &|key| key == name));
        let is_abridged = match &self {
            Self::Text(text) => text.ends_with(MORE) || is_summary(text),
            Self::List(items) => {
                items.last().is_some_and(|last| is_text(last, &|text| text.starts_with(MORE)))
            }
            Self::Map(entries) => has_key(entries, MORE) && !has_key(entries, TYPE),
            _ => false,
        };
        if is_abridged {
            return Err(Failure::new("that value was not copied whole; record with a higher -x or -M"));
        }
        Ok(self)
    }

    pub fn of_class_name(name: &str) -> Self {
        Self::of_copy(&serde_json::json!({TYPE: "java.lang.Class", "name": name}))
    }
}

/// Whether it reads as `a.B@1b6d3586` or `int[](size=3)`.
fn is_summary(text: &str) -> bool {
    let sized = text.strip_suffix(')').and_then(|text| text.rsplit_once("(size="));
    let hashed = || text.rsplit_once('@').filter(|(class, _)| class.contains(char::is_uppercase));
    sized.or_else(hashed).is_some_and(|(class, number)| {
        u32::from_str_radix(number, 16).is_ok() && !class.contains(char::is_whitespace)
    })
}

/// A property or a getter of a copied object. None if `owner` is something else.
pub(super) fn member<'call>(owner: &Value<'call>, name: &str) -> Option<Outcome<'call>> {
    let Value::Map(fields) = owner else { return None };
    let field = |name: &str| {
        fields.iter().find(|(key, _)| matches!(key, Value::Text(key) if key == name)).map(|(_, value)| value)
    };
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
