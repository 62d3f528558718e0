//! Relocating the tables that point into a method's code, other than its frames.

use std::ops::Range;

use super::body::Body;
use super::original::Original;
use crate::bytes::{Put, Reader, column};
use crate::error::count;
use crate::read::annotation;
use crate::{Malformed, Skip};

/// Writes the exception table, and returns the new number of each old row.
pub fn write_exceptions(out: &mut Vec<u8>, original: &Original, body: &Body) -> Result<Vec<u16>, Skip> {
    const ROW_LENGTH: usize = 8;
    out.put_u16(0);
    let first_row = out.len();
    let rows = |out: &Vec<u8>| count((out.len() - first_row) / ROW_LENGTH, "exception handlers");
    let write_row = |out: &mut Vec<u8>, range: Range<usize>, target: usize, catch_type: u16| {
        if !range.is_empty() {
            out.extend(
                [range.start as u16, range.end as u16, target as u16, catch_type]
                    .map(u16::to_be_bytes)
                    .as_flattened(),
            );
        }
    };

    let mut new_rows = Vec::with_capacity(original.code.handlers().len());
    for handler in original.code.handlers() {
        new_rows.push(rows(out)?);
        let (mut start, end) = (body.relocate(handler.range.start)?, body.relocate(handler.range.end)?);
        let target = body.relocate(handler.target)?;
        let later_holes = &body.holes[body.holes.partition_point(|hole| hole.start < start)..];
        for hole in later_holes.iter().take_while(|hole| hole.start < end) {
            write_row(out, start..hole.start, target, handler.catch_type);
            start = hole.end;
        }
        write_row(out, start..end, target, handler.catch_type);
    }
    // Last, so that the method's own handlers win, and the JIT still sees each lock released by one of them.
    for handler in &body.catch_alls {
        write_row(out, handler.range.clone(), handler.target, handler.catch_type);
    }
    out.patch(first_row - 2, &rows(out)?.to_be_bytes());
    Ok(new_rows)
}

/// Writes the debug tables and type annotations, and returns how many attributes that made. Attributes that
/// the JVM does not define are dropped: it ignores them, and their offsets would be stale.
pub fn write_attributes(
    out: &mut Vec<u8>,
    original: &Original,
    body: &Body,
    handler_rows: &[u16],
) -> Result<usize, Skip> {
    let mut written = 0;
    for attribute in original.code.attributes.clone() {
        let (name, reader, start) = (attribute.name_index, Reader(attribute.body), out.len());
        let is_broken = match attribute.name(original.pool) {
            b"LineNumberTable" => out.put_attribute(name, |out| lines(out, reader, body)).map(|()| false)?,
            b"LocalVariableTable" | b"LocalVariableTypeTable" => {
                out.put_attribute(name, |out| variables::<10>(out, &mut { reader }, body)).is_err()
            }
            b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations" => {
                out.put_attribute(name, |out| type_annotations(out, reader, body, handler_rows)).is_err()
            }
            _ => continue,
        };
        // The JVM does not always look into these, so a class that it accepts can have broken ones.
        if is_broken {
            out.truncate(start);
        }
        written += usize::from(!is_broken);
    }
    Ok(written)
}

fn lines(out: &mut Vec<u8>, mut reader: Reader, body: &Body) -> Result<(), Skip> {
    let rows = reader.table::<4>()?;
    // The entry calls count as part of the first line.
    let has_entry = body.relocate(0)? != 0;
    let entry_row = rows.iter().find(|row| has_entry && column(row, 0) == 0);
    out.put_u16(count(rows.len() + entry_row.iter().len(), "line numbers")?);
    out.extend_from_slice(entry_row.map_or(&[], |row| row));
    for row in rows {
        out.put_u16(body.relocate(column(row, 0).into())? as u16);
        out.put_u16(column(row, 1));
    }
    Ok(())
}

/// Relocates a table whose rows start with the offset and length of a variable's scope.
fn variables<const N: usize>(out: &mut Vec<u8>, reader: &mut Reader, body: &Body) -> Result<(), Malformed> {
    // A scope that starts with the method, as a parameter's does, takes in the entry calls.
    let relocate = |old: usize| if old == 0 { Ok(0) } else { body.relocate(old) };
    let rows = reader.table::<N>()?;
    out.put_u16(rows.len() as u16);
    for row in rows {
        let old_start = usize::from(column(row, 0));
        let (start, end) = (relocate(old_start)?, relocate(old_start + usize::from(column(row, 1)))?);
        out.put_u16(start as u16);
        out.put_u16((end - start) as u16);
        out.extend_from_slice(&row[4..]);
    }
    Ok(())
}

/// JVMS 4.7.20.
fn type_annotations(
    out: &mut Vec<u8>,
    mut reader: Reader,
    body: &Body,
    handler_rows: &[u16],
) -> Result<(), Malformed> {
    const BAD_TARGET: Malformed = Malformed("a type annotation has an invalid target");
    let annotations = reader.u16()?;
    out.put_u16(annotations);
    for _ in 0..annotations {
        let target = reader.u8()?;
        out.push(target);
        match target {
            0x40 | 0x41 => variables::<6>(out, &mut reader, body)?,
            0x42 => out.put_u16(*handler_rows.get(usize::from(reader.u16()?)).ok_or(BAD_TARGET)?),
            0x43..=0x4b => out.put_u16(body.relocate(reader.u16()?.into())? as u16),
            _ => return Err(BAD_TARGET),
        }
        let rest = reader;
        reader.take(usize::from(target >= 0x47))?; // The number of a type argument.
        let path_length = reader.u8()?;
        reader.take(2 * usize::from(path_length))?;
        annotation::read(&mut reader)?;
        out.extend_from_slice(reader.since(rest));
    }
    Ok(())
}
