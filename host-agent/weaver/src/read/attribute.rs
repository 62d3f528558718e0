//! Lists of attributes (JVMS 4.7).

use super::pool::Pool;
use crate::Malformed;
use crate::bytes::Reader;

#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name_index: u16,
    pub body: &'a [u8],
}

impl<'a> Attribute<'a> {
    /// The bytes that precede the body: a name and a length.
    pub const HEADER: usize = 6;

    fn parse(reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        let name_index = reader.u16()?;
        let length = reader.u32()?;
        Ok(Self { name_index, body: reader.take(length as usize)? })
    }

    pub fn name(&self, pool: &Pool<'a>) -> &'a [u8] {
        pool.utf8(self.name_index).unwrap_or_default()
    }
}

/// An iterator over a list whose lengths have been checked.
#[derive(Clone)]
pub struct Attributes<'a>(Reader<'a>);

impl<'a> Attributes<'a> {
    pub fn parse(reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        let count = reader.u16()?;
        let start = *reader;
        for _ in 0..count {
            Attribute::parse(reader)?;
        }
        Ok(Self(Reader(reader.since(start))))
    }

    pub fn named(&self, pool: &Pool<'a>, name: &[u8]) -> impl Iterator<Item = Attribute<'a>> {
        self.clone().filter(move |attribute| attribute.name(pool) == name)
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = Attribute<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        Attribute::parse(&mut self.0).ok()
    }
}
