//! The outline of a class file (JVMS 4.1).

use std::borrow::Cow;
use std::sync::Arc;

use super::annotation;
use super::attribute::Attributes;
use super::method::Method;
use super::pool::{Pool, text};
use crate::bytes::{Reader, column};
use crate::{Malformed, Weaver};

const ACC_INTERFACE: u16 = 0x0200;

/// A class file, indexed but not decoded.
pub struct Class<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) pool: Arc<Pool<'a>>,
    pub(crate) this_class: u16,
    major_version: u16,
    access: u16,
    name: &'a [u8],
    super_name: Option<&'a [u8]>,
    interfaces: &'a [[u8; 2]],
    methods: Vec<Method<'a>>,
    attributes: Attributes<'a>,
}

impl<'a> Class<'a> {
    /// Finds the constants and methods. What is inside a method is checked only when it is woven.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes);
        if reader.u32()? != 0xcafe_babe {
            return Err(Malformed("it does not start with 0xCAFEBABE"));
        }
        let (_minor_version, major_version) = (reader.u16()?, reader.u16()?);
        let pool = Arc::new(Pool::parse(&mut reader)?);
        let (access, this_class, super_class) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let name = pool.class_name(this_class)?;
        let super_name = (super_class != 0).then(|| pool.class_name(super_class)).transpose()?;
        let interfaces = reader.table()?;
        for _field in 0..reader.u16()? {
            reader.take(6)?;
            Attributes::parse(&mut reader)?;
        }
        let method_count = reader.u16()?;
        let mut methods = Vec::with_capacity(usize::from(method_count));
        for index in 0..method_count {
            methods.push(Method::parse(&mut reader, &pool, index)?);
        }
        let attributes = Attributes::parse(&mut reader)?;
        Ok(Self {
            bytes,
            pool,
            this_class,
            major_version,
            access,
            name,
            super_name,
            interfaces,
            methods,
            attributes,
        })
    }

    /// The internal name, such as `java/util/Map$Entry`.
    pub fn name(&self) -> Cow<'a, str> {
        text(self.name)
    }

    /// `None` for `java/lang/Object` and module descriptors.
    pub fn super_name(&self) -> Option<Cow<'a, str>> {
        self.super_name.map(text)
    }

    /// The internal names of the direct superinterfaces.
    pub fn interface_names(&self) -> impl Iterator<Item = Cow<'a, str>> {
        self.interfaces.iter().filter_map(|row| self.pool.class_name(column(row, 0)).ok()).map(text)
    }

    pub fn major_version(&self) -> u16 {
        self.major_version
    }

    pub fn access(&self) -> u16 {
        self.access
    }

    pub fn is_interface(&self) -> bool {
        self.access & ACC_INTERFACE != 0
    }

    /// The internal names of the class's annotations, visible and invisible.
    pub fn annotations(&self) -> impl Iterator<Item = Cow<'a, str>> {
        annotation::type_names(&self.attributes, &self.pool).map(text)
    }

    pub fn methods(&self) -> &[Method<'a>] {
        &self.methods
    }

    /// Whether `method` is a bridge to a method of the same name that this class declares, so that weaving
    /// both would count a call twice. False for a bridge to an inherited method.
    pub fn bridges_to_same_class(&self, method: &Method) -> bool {
        let declares = |descriptor| {
            self.methods.iter().any(|other| other.name == method.name && other.descriptor == descriptor)
        };
        method.is_bridge()
            && method.invocations().unwrap_or_default().iter().any(|(_, target)| {
                (target.owner, target.name) == (self.name, method.name)
                    && target.descriptor != method.descriptor
                    && declares(target.descriptor)
            })
    }

    pub fn weaver(&self) -> Weaver<'_> {
        Weaver::new(self)
    }
}
