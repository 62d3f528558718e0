//! Recognises a method that only returns a field, so that the field can be read in its place.

use super::pool::{Pool, text};
use crate::bytes::Reader;
use crate::opcode::{ALOAD_0, GETFIELD, IRETURN, RETURN};

/// The length of such a method's bytecode.
pub const GETTER_LENGTH: usize = 5;

/// The internal name of the class through which the field is named, and the field's name. `pool` is the
/// constant pool, with its count in front.
pub fn returned_field(bytecode: &[u8], pool: &[u8]) -> Option<(String, String)> {
    let &[ALOAD_0, GETFIELD, high, low, IRETURN..RETURN] = bytecode else { return None };
    let field = Pool::parse(&mut Reader(pool)).ok()?.member(u16::from_be_bytes([high, low])).ok()?;
    Some((text(field.owner).into(), text(field.name).into()))
}
