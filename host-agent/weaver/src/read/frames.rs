//! Decoding the `StackMapTable` attribute (JVMS 4.7.4).

use std::ops::Range;

use super::descriptor::Kind;
use crate::bytes::Reader;
use crate::error::Budget;
use crate::{Malformed, Skip};

pub const SAME_LOCALS_ONE_ITEM: u8 = 64;
pub const SAME_LOCALS_ONE_ITEM_EXTENDED: u8 = 247;
/// Tags just below this one chop locals, and tags just above it append them.
pub const SAME_EXTENDED: u8 = 251;
pub const FULL: u8 = 255;

const BAD_FRAME: Malformed = Malformed("a stack map frame is invalid");

/// A verification type. A `long` or `double` is one item that fills two slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Top,
    Int,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    /// Holds a class constant.
    Object(u16),
    /// Holds the offset of a `new` instruction.
    Uninitialized(u16),
    /// The declared class of this parameter, which may have no constant yet.
    Parameter(u8),
    /// The method's declared result class, likewise.
    Result,
    /// `java.lang.Object`, likewise.
    AnyObject,
    /// `java.lang.Throwable`, likewise.
    Throwable,
}

impl Item {
    /// The item for a primitive kind, or else `reference`.
    pub fn of(kind: Kind, reference: Self) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => reference,
        }
    }

    pub fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }

    fn parse(reader: &mut Reader) -> Result<Self, Malformed> {
        Ok(match reader.u8()? {
            0 => Self::Top,
            1 => Self::Int,
            2 => Self::Float,
            3 => Self::Double,
            4 => Self::Long,
            5 => Self::Null,
            6 => Self::UninitializedThis,
            7 => Self::Object(reader.u16()?),
            8 => Self::Uninitialized(reader.u16()?),
            _ => return Err(BAD_FRAME),
        })
    }
}

pub fn slot_count(items: &[Item]) -> usize {
    items.iter().map(|item| item.slots()).sum()
}

/// Each item with the slot that it starts at.
pub fn with_slots(items: &[Item]) -> impl Iterator<Item = (usize, Item)> {
    items.iter().scan(0, |next, &item| Some((std::mem::replace(next, *next + item.slots()), item)))
}

#[derive(Clone, Copy)]
pub struct Frame<'f> {
    pub offset: usize,
    pub locals: &'f [Item],
    pub stack: &'f [Item],
}

impl Frame<'_> {
    pub fn is_before_super(&self) -> bool {
        self.locals.contains(&Item::UninitializedThis) || self.stack.contains(&Item::UninitializedThis)
    }
}

/// A method's frames, each spelt out in full, in the order of the code.
#[derive(Default)]
pub struct Frames {
    items: Vec<Item>,
    /// An offset, and where in `items` its locals and its stack are.
    rows: Vec<(usize, Range<usize>, Range<usize>)>,
}

impl Frames {
    /// `initial` holds the locals at the method's entry.
    pub fn parse(table: &[u8], initial: &[Item], budget: &mut Budget) -> Result<Self, Skip> {
        let mut reader = Reader(table);
        let count = usize::from(reader.u16()?);
        let mut frames = Self {
            items: Vec::with_capacity(initial.len() + 2 * table.len()),
            rows: Vec::with_capacity(count),
        };
        frames.items.extend_from_slice(initial);
        let (mut locals, mut next_offset) = (0..initial.len(), 0);
        for _ in 0..count {
            let tag = reader.u8()?;
            let delta = match tag {
                ..128 => u16::from(tag % SAME_LOCALS_ONE_ITEM),
                SAME_LOCALS_ONE_ITEM_EXTENDED.. => reader.u16()?,
                _ => return Err(BAD_FRAME.into()),
            };
            let mut stack = 0..0;
            match tag {
                ..SAME_LOCALS_ONE_ITEM => {}
                SAME_LOCALS_ONE_ITEM..=SAME_LOCALS_ONE_ITEM_EXTENDED => {
                    stack = frames.read(&mut reader, 1)?
                }
                248..=SAME_EXTENDED => {
                    let kept = locals.len().checked_sub(usize::from(SAME_EXTENDED - tag)).ok_or(BAD_FRAME)?;
                    locals.end = locals.start + kept;
                }
                252..FULL => {
                    let start = frames.items.len();
                    frames.items.extend_from_within(locals);
                    locals = start..frames.read(&mut reader, u16::from(tag - SAME_EXTENDED))?.end;
                }
                FULL => {
                    locals = reader.u16().and_then(|count| frames.read(&mut reader, count))?;
                    stack = reader.u16().and_then(|count| frames.read(&mut reader, count))?;
                }
            }
            budget.spend(locals.len())?;
            let offset = next_offset + usize::from(delta);
            next_offset = offset + 1;
            frames.rows.push((offset, locals.clone(), stack));
        }
        Ok(frames)
    }

    fn read(&mut self, reader: &mut Reader, count: u16) -> Result<Range<usize>, Malformed> {
        let start = self.items.len();
        for _ in 0..count {
            self.items.push(Item::parse(reader)?);
        }
        Ok(start..self.items.len())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Frame<'_>> {
        self.rows.iter().map(|(offset, locals, stack)| Frame {
            offset: *offset,
            locals: &self.items[locals.clone()],
            stack: &self.items[stack.clone()],
        })
    }
}
