//! The values that expressions work on.

use std::fmt;

use sandweft_jvm::objects::{JavaValue, MAX_IDENTITIES, Object};
use sandweft_pipeline::java_text::float_text;

#[derive(Clone, Debug)]
pub enum Value<'call> {
    Null,
    Bool(bool),
    Char(u16),
    Int(i32),
    Long(i64),
    Float(f64),
    Text(String),
    /// Any reference, a string or a box included: nothing is copied until it is needed.
    Object(Object<'call>),
    List(Vec<Value<'call>>),
    Map(Vec<(Value<'call>, Value<'call>)>),
    /// The result of `id`. The name comes with the first sight only.
    Identity {
        id: u64,
        name: Option<Box<str>>,
    },
}

impl<'call> From<JavaValue<'call>> for Value<'call> {
    #[inline]
    fn from(value: JavaValue<'call>) -> Self {
        match value {
            JavaValue::Null => Self::Null,
            JavaValue::Bool(flag) => Self::Bool(flag),
            JavaValue::Char(unit) => Self::Char(unit),
            JavaValue::Int(int) => Self::Int(int),
            JavaValue::Long(long) => Self::Long(long),
            // By way of its digits, so that 0.1f shows as 0.1 and equals the literal.
            JavaValue::Float(float) => Self::Float(float.to_string().parse().unwrap_or(f64::NAN)),
            JavaValue::Double(double) => Self::Float(double),
            JavaValue::Object(object) => Self::Object(object),
        }
    }
}

impl Value<'_> {
    pub(super) fn count(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i32::MAX))
    }

    #[inline]
    pub(super) fn integer(&self) -> Option<i64> {
        match *self {
            Self::Char(unit) => Some(unit.into()),
            Self::Int(int) => Some(int.into()),
            Self::Long(long) => Some(long),
            Self::Identity { id, .. } => Some(id as i64),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn number(&self) -> Option<f64> {
        if let Self::Float(float) = *self {
            Some(float)
        } else {
            self.integer().map(|integer| integer as f64)
        }
    }

    /// What Java's string conversion gives, if this is a plain value.
    pub(super) fn plain_text(&self) -> Option<String> {
        Some(match self {
            Self::Null => "null".into(),
            Self::Bool(flag) => flag.to_string(),
            Self::Char(unit) => String::from_utf16_lossy(&[*unit]),
            Self::Float(float) => float_text(*float),
            Self::Text(text) => text.clone(),
            _ => self.integer()?.to_string(),
        })
    }
}

/// Why an expression has no value for one call. The application never hears of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure(Box<str>);

impl Failure {
    #[cold]
    pub(crate) fn new(reason: impl fmt::Display) -> Self {
        Self(reason.to_string().into())
    }

    pub(crate) fn too_many_identities() -> Self {
        Self::new(format_args!("more than {MAX_IDENTITIES} objects have an id"))
    }
}

impl From<sandweft_jvm::Error> for Failure {
    fn from(error: sandweft_jvm::Error) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Failure {}

pub(super) type Outcome<'call> = Result<Value<'call>, Failure>;
