//! One method of a class (JVMS 4.6).

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::attribute::{Attribute, Attributes};
use super::code::Code;
use super::descriptor::{self, FieldType, Type};
use super::pool::{Pool, text};
use crate::bytes::Reader;
use crate::{Malformed, opcode};

const ACC_STATIC: u16 = 0x0008;
const ACC_BRIDGE: u16 = 0x0040;
const ACC_NATIVE: u16 = 0x0100;
const ACC_ABSTRACT: u16 = 0x0400;
const ACC_SYNTHETIC: u16 = 0x1000;

pub struct Method<'a> {
    pub(crate) pool: Arc<Pool<'a>>,
    pub(crate) index: u16,
    pub(crate) name: &'a [u8],
    pub(crate) descriptor: &'a [u8],
    access: u16,
    attributes: Attributes<'a>,
}

impl<'a> Method<'a> {
    pub(crate) fn parse(
        reader: &mut Reader<'a>,
        pool: &Arc<Pool<'a>>,
        index: u16,
    ) -> Result<Self, Malformed> {
        Ok(Self {
            access: reader.u16()?,
            name: pool.utf8(reader.u16()?)?,
            descriptor: pool.utf8(reader.u16()?)?,
            attributes: Attributes::parse(reader)?,
            pool: Arc::clone(pool),
            index,
        })
    }

    pub fn name(&self) -> Cow<'a, str> {
        text(self.name)
    }

    pub fn descriptor(&self) -> Cow<'a, str> {
        text(self.descriptor)
    }

    pub fn access(&self) -> u16 {
        self.access
    }

    pub fn is_static(&self) -> bool {
        // Before version 51, a static initialiser need not say that it is static.
        self.access & ACC_STATIC != 0 || self.is_static_initializer()
    }

    pub fn is_abstract(&self) -> bool {
        self.access & ACC_ABSTRACT != 0
    }

    pub fn is_native(&self) -> bool {
        self.access & ACC_NATIVE != 0
    }

    pub fn is_bridge(&self) -> bool {
        self.access & ACC_BRIDGE != 0
    }

    pub fn is_synthetic(&self) -> bool {
        self.access & ACC_SYNTHETIC != 0
    }

    pub fn is_constructor(&self) -> bool {
        self.name == b"<init>"
    }

    pub fn is_static_initializer(&self) -> bool {
        self.name == b"<clinit>"
    }

    /// Whether the JDK marks the method as one whose code the JVM may replace with its own. JDK 8 marks none.
    pub fn is_intrinsic(&self) -> bool {
        super::annotation::type_names(&self.attributes, &self.pool).any(|name| {
            matches!(
                name,
                b"jdk/internal/vm/annotation/IntrinsicCandidate" | b"jdk/internal/HotSpotIntrinsicCandidate"
            )
        })
    }

    /// Whether it has a `catch` or a `finally`, and so can run on after a call has thrown.
    pub fn has_handlers(&self) -> bool {
        self.code().is_ok_and(|code| code.is_some_and(|code| code.handlers().next().is_some()))
    }

    /// Whether the body is a lone `return`.
    pub fn is_empty(&self) -> bool {
        matches!(self.code(), Ok(Some(code)) if code.bytecode == [opcode::RETURN])
    }

    /// The internal names of the method's annotations, visible and invisible.
    pub fn annotations(&self) -> impl Iterator<Item = Cow<'a, str>> {
        super::annotation::type_names(&self.attributes, &self.pool).map(text)
    }

    pub fn parameters(&self) -> Vec<Type> {
        let mut types = Vec::new();
        // A broken descriptor is reported when the method is woven.
        _ = descriptor::walk(self.descriptor, |parameter| types.push(parameter.to_type()));
        types
    }

    /// `None` for `void`.
    pub fn return_type(&self) -> Option<Type> {
        descriptor::walk(self.descriptor, |_| {}).ok()?.map(FieldType::to_type)
    }

    pub(crate) fn code_attribute(&self) -> Option<Attribute<'a>> {
        self.attributes.named(&self.pool, b"Code").next()
    }

    pub(crate) fn code(&self) -> Result<Option<Code<'a>>, Malformed> {
        self.code_attribute().map(|attribute| Code::parse(attribute.body)).transpose()
    }
}

impl fmt::Debug for Method<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name(), self.descriptor())
    }
}
