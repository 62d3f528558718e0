//! Annotations (JVMS 4.7.16), of which only the types are read.

use super::attribute::Attributes;
use super::pool::Pool;
use crate::Malformed;
use crate::bytes::Reader;

/// The internal names of the visible and invisible annotations. The JVM accepts broken annotations, so a
/// list just ends where it breaks.
pub fn type_names<'a>(attributes: &Attributes<'a>, pool: &Pool<'a>) -> impl Iterator<Item = &'a [u8]> {
    let lists = attributes.clone().filter(|attribute| {
        matches!(attribute.name(pool), b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations")
    });
    lists.flat_map(move |list| {
        let mut reader = Reader(list.body);
        (0..reader.u16().unwrap_or(0)).map_while(move |_| {
            pool.utf8(read(&mut reader).ok()?).ok()?.strip_prefix(b"L")?.strip_suffix(b";")
        })
    })
}

/// Reads past one annotation and returns the constant that names its type.
pub fn read(reader: &mut Reader) -> Result<u16, Malformed> {
    let type_index = reader.u16()?;
    // Values still to read at each level, and whether they have names. Recursion would let a deeply nested
    // annotation overflow the stack of the thread that loads the class.
    let mut outer = Vec::new();
    let (mut left, mut named) = (reader.u16()?, true);
    loop {
        if left == 0 {
            let Some(level) = outer.pop() else { return Ok(type_index) };
            (left, named) = level;
            continue;
        }
        left -= 1;
        if named {
            reader.u16()?;
        }
        let tag = reader.u8()?;
        let operand = reader.u16()?;
        match tag {
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => {}
            b'e' => _ = reader.u16()?,
            b'@' | b'[' => {
                outer.push((left, named));
                named = tag == b'@';
                left = if named { reader.u16()? } else { operand };
            }
            _ => return Err(Malformed("an annotation has a value of an unknown kind")),
        }
    }
}
