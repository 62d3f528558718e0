//! An index of the constant pool (JVMS 4.4).

use std::borrow::Cow;

use crate::Malformed;
use crate::bytes::{Reader, TRUNCATED};

pub const UTF8: u8 = 1;
pub const INTEGER: u8 = 3;
pub const CLASS: u8 = 7;
pub const FIELD: u8 = 9;
pub const METHOD: u8 = 10;
pub const INTERFACE_METHOD: u8 = 11;
pub const NAME_AND_TYPE: u8 = 12;
pub const INVOKE_DYNAMIC: u8 = 18;

const WRONG_CONSTANT: Malformed = Malformed("a constant is missing or of the wrong kind");

pub struct Pool<'a> {
    entries: &'a [u8],
    /// Where each constant starts in `entries`; out of range for indices that name none.
    offsets: Vec<u32>,
}

/// A field or method that an instruction refers to.
pub struct Member<'a> {
    /// Empty for `invokedynamic`.
    pub owner: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

impl<'a> Pool<'a> {
    pub fn parse(reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        let mut offsets = vec![u32::MAX; usize::from(reader.u16()?)];
        let (mut index, mut at) = (1, 0);
        while let Some(offset) = offsets.get_mut(index) {
            let Some(&[tag, high, low]) = reader.0.get(at..at + 3) else { return Err(TRUNCATED) };
            *offset = at as u32;
            // Looked up rather than matched: the order of the tags defeats branch prediction.
            const SIZES: [u8; 21] = [0, 3, 0, 5, 5, 9, 9, 3, 3, 5, 5, 5, 5, 0, 0, 4, 3, 5, 5, 3, 3];
            let size = SIZES.get(usize::from(tag)).filter(|&&size| size != 0);
            let size = *size.ok_or(Malformed("a constant has an unknown tag"))?;
            at += usize::from(size) + usize::from(tag == UTF8) * usize::from(u16::from_be_bytes([high, low]));
            index += 1 + usize::from(size == 9); // Longs and doubles take two indices.
        }
        // Otherwise appended constants would not get the indices that the weaver gives them.
        if index != offsets.len() {
            return Err(Malformed("its constants do not match their count"));
        }
        Ok(Self { entries: reader.take(at)?, offsets })
    }

    /// The index that the next constant would get.
    pub fn count(&self) -> u16 {
        self.offsets.len() as u16
    }

    pub fn entries(&self) -> &'a [u8] {
        self.entries
    }

    fn entry(&self, index: u16) -> Option<(u8, Reader<'a>)> {
        let offset = *self.offsets.get(usize::from(index))?;
        let (&tag, body) = self.entries.get(offset as usize..)?.split_first()?;
        Some((tag, Reader(body)))
    }

    fn tagged(&self, index: u16, tag: u8) -> Result<Reader<'a>, Malformed> {
        self.entry(index).filter(|entry| entry.0 == tag).map(|entry| entry.1).ok_or(WRONG_CONSTANT)
    }

    pub fn utf8(&self, index: u16) -> Result<&'a [u8], Malformed> {
        Ok(self.tagged(index, UTF8)?.table::<1>()?.as_flattened())
    }

    pub fn class_name(&self, index: u16) -> Result<&'a [u8], Malformed> {
        self.utf8(self.tagged(index, CLASS)?.u16()?)
    }

    pub fn member(&self, index: u16) -> Result<Member<'a>, Malformed> {
        let (tag, mut entry) = self.entry(index).ok_or(WRONG_CONSTANT)?;
        let first = entry.u16()?;
        let owner = match tag {
            FIELD | METHOD | INTERFACE_METHOD => self.class_name(first)?,
            INVOKE_DYNAMIC => &[],
            _ => return Err(WRONG_CONSTANT),
        };
        let mut pair = self.tagged(entry.u16()?, NAME_AND_TYPE)?;
        Ok(Member { owner, name: self.utf8(pair.u16()?)?, descriptor: self.utf8(pair.u16()?)? })
    }
}

/// Decodes modified UTF-8 for matching and display; an unpaired surrogate becomes U+FFFD. Weaving never
/// goes through this, so it loses nothing.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(plain) = str::from_utf8(bytes) {
        return Cow::Borrowed(plain);
    }
    let mut units: Vec<u16> = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        match (byte, units.last_mut()) {
            (0x80..0xc0, Some(unit)) => *unit = *unit << 6 | u16::from(byte & 0x3f),
            (0xc0.., _) => units.push(u16::from(byte & 0x1f)),
            _ => units.push(u16::from(byte)),
        }
    }
    Cow::Owned(String::from_utf16_lossy(&units))
}
