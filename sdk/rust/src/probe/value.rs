//! Captured values, and the Rust types that a handler can take them as.

use std::num::NonZeroU64;

/// A Java object's identity. It does not keep the object alive, and is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub NonZeroU64);

/// What a capture expression gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// Java's `null`, or a value that could not be read.
    Null,
    /// A `boolean`.
    Bool(bool),
    /// Any whole number.
    Int(i64),
    /// A `float` or `double`.
    Float(f64),
    /// A string, or a JDK value that reads as one.
    Text(&'a str),
    /// What `id(..)` gave, with its name on first sight.
    Object(Object, Option<&'a str>),
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

/// A type that a handler's parameter can have. If a value does not fit its parameter, as null does not
/// fit `&str`, the handler is not run. An `Option` takes anything.
pub trait FromValue<'a>: Sized {
    /// None if the value does not fit.
    fn from_value(value: Value<'a>) -> Option<Self>;
}

macro_rules! from_value {
    ($($type:ty: $pattern:pat => $converted:expr;)*) => {$(
        impl<'a> FromValue<'a> for $type {
            fn from_value(value: Value<'a>) -> Option<Self> {
                if let $pattern = value { $converted } else { None }
            }
        }
    )*};
}

from_value! {
    &'a str: Value::Text(text) => Some(text);
    bool: Value::Bool(flag) => Some(flag);
    i64: Value::Int(number) => Some(number);
    i32: Value::Int(number) => number.try_into().ok();
    u64: Value::Int(number) => number.try_into().ok();
    f64: Value::Float(number) => Some(number);
    Object: Value::Object(object, _) => Some(object);
}

impl<'a> FromValue<'a> for Value<'a> {
    fn from_value(value: Self) -> Option<Self> {
        Some(value)
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    fn from_value(value: Value<'a>) -> Option<Self> {
        Some(T::from_value(value))
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub(super) fn decode(first: u64, second: u64, text: &'a str) -> Self {
        match first as u8 {
            1 => Self::Bool(second != 0),
            2 => Self::Int(second as i64),
            3 => Self::Float(f64::from_bits(second)),
            4 => Self::Text(text_at(second, text)),
            5 => NonZeroU64::new(first >> 8).map_or(Self::Null, |id| {
                Self::Object(Object(id), (second != 0).then(|| text_at(second, text)))
            }),
            _ => Self::Null,
        }
    }
}

pub(super) fn text_at(word: u64, text: &str) -> &str {
    &text[(word >> 32) as usize..][..word as u32 as usize]
}
