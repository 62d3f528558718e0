//! The common methods of `String`, on a copy. Positions count UTF-16 units, as in Java.

use super::Value;

/// None if the method, or this use of it, is not one of them.
pub fn method<'call>(text: &str, name: &str, arguments: &[Value]) -> Option<Value<'call>> {
    let units = |text: &str| text.encode_utf16().count();
    let position = |found: Option<usize>| found.map_or(Value::Int(-1), |at| Value::count(units(&text[..at])));
    // Out of range it gives null, like any other step along a path that is not there.
    let slice = |start: i32, end: Option<i32>| {
        let all: Vec<u16> = text.encode_utf16().collect();
        let end = end.map_or(Some(all.len()), |end| end.try_into().ok());
        let part = usize::try_from(start).ok().zip(end).and_then(|(start, end)| all.get(start..end));
        part.map_or(Value::Null, |part| Value::Text(String::from_utf16_lossy(part)))
    };
    Some(match (name, arguments) {
        ("length", []) => Value::count(units(text)),
        ("isEmpty" | "empty", []) => Value::Bool(text.is_empty()),
        ("trim", []) => Value::Text(text.trim_matches(|character| character <= ' ').into()),
        ("toLowerCase", []) => Value::Text(text.to_lowercase()),
        ("toUpperCase", []) => Value::Text(text.to_uppercase()),
        ("contains", [Value::Text(part)]) => Value::Bool(text.contains(part)),
        ("startsWith", [Value::Text(part)]) => Value::Bool(text.starts_with(part)),
        ("endsWith", [Value::Text(part)]) => Value::Bool(text.ends_with(part)),
        ("equalsIgnoreCase", [Value::Text(other)]) => {
            Value::Bool(text.to_lowercase() == other.to_lowercase())
        }
        ("indexOf", [Value::Text(part)]) => position(text.find(part)),
        ("lastIndexOf", [Value::Text(part)]) => position(text.rfind(part)),
        ("substring", &[Value::Int(start)]) => slice(start, None),
        ("substring", &[Value::Int(start), Value::Int(end)]) => slice(start, Some(end)),
        _ => return None,
    })
}
