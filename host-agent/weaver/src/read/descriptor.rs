//! Field and method descriptors (JVMS 4.3).

use super::pool::text;
use crate::Malformed;

/// The type of a parameter or result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Holds the descriptor, such as `Ljava/lang/String;` or `[I`.
    Reference(String),
}

/// What instructions can tell apart, in the order of the opcode families.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    pub fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// The descriptor of one value.
#[derive(Clone, Copy)]
pub struct FieldType<'a>(&'a [u8]);

impl<'a> FieldType<'a> {
    /// Takes one type from the front of `rest`.
    pub fn take(rest: &mut &'a [u8]) -> Option<Self> {
        let element = rest.iter().position(|&byte| byte != b'[')?;
        let last = match rest[element] {
            b'L' => rest.iter().position(|&byte| byte == b';')?,
            b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D' => element,
            _ => return None,
        };
        rest.split_off(..=last).map(Self)
    }

    pub fn kind(self) -> Kind {
        match self.0[0] {
            b'L' | b'[' => Kind::Reference,
            b'J' => Kind::Long,
            b'F' => Kind::Float,
            b'D' => Kind::Double,
            _ => Kind::Int,
        }
    }

    /// How a class constant spells this reference type.
    pub fn class_name(self) -> &'a [u8] {
        if let [b'L', name @ .., b';'] = self.0 { name } else { self.0 }
    }

    pub fn to_type(self) -> Type {
        match self.0[0] {
            b'Z' => Type::Boolean,
            b'B' => Type::Byte,
            b'C' => Type::Char,
            b'S' => Type::Short,
            b'I' => Type::Int,
            b'J' => Type::Long,
            b'F' => Type::Float,
            b'D' => Type::Double,
            _ => Type::Reference(text(self.0).into_owned()),
        }
    }
}

/// Passes each parameter of a method descriptor to `visit`, and returns the result unless it is `void`.
pub fn walk<'a>(
    descriptor: &'a [u8],
    mut visit: impl FnMut(FieldType<'a>),
) -> Result<Option<FieldType<'a>>, Malformed> {
    const BROKEN: Malformed = Malformed("a method descriptor is invalid");
    let mut rest = descriptor.strip_prefix(b"(").ok_or(BROKEN)?;
    while let Some(parameter) = FieldType::take(&mut rest) {
        visit(parameter);
    }
    match rest.strip_prefix(b")").ok_or(BROKEN)? {
        b"V" => Ok(None),
        mut result => FieldType::take(&mut result).map(Some).ok_or(BROKEN),
    }
}
