//! Writing the `StackMapTable` of woven code (JVMS 4.7.4).

use super::body::Body;
use super::constants::Constants;
use super::locals::Locals;
use super::original::{FRAMES_OPTIONAL, Original};
use crate::Skip;
use crate::bytes::Put;
use crate::error::{Budget, count};
use crate::read::frames::{FULL, Item, SAME_EXTENDED, SAME_LOCALS_ONE_ITEM, SAME_LOCALS_ONE_ITEM_EXTENDED};
use crate::read::instruction::BAD_OFFSET;

/// Holds the locals of two frames, in buffers that serve one method after another.
#[derive(Default)]
pub struct StackMap {
    previous: Vec<Item>,
    current: Vec<Item>,
}

impl StackMap {
    /// Writes the attribute if the method needs one, and says whether it did.
    pub fn write<'a>(
        &mut self,
        out: &mut Vec<u8>,
        original: &Original<'a>,
        locals: &Locals,
        body: &Body,
        constants: &mut Constants<'a>,
        budget: &mut Budget,
    ) -> Result<bool, Skip> {
        let frames = original.frames.iter().len() + body.landings.len();
        if frames == 0 || original.major_version < FRAMES_OPTIONAL {
            return Ok(false);
        }
        out.put_attribute(constants.stack_map_name()?, |out| {
            out.put_u16(count(frames, "stack map frames")?);
            let mut encoder = Encoder { out, original, body, constants, next_offset: 0 };
            let Self { previous, current } = self;
            current.clear();
            previous.clone_from(&original.arguments);
            let mut write = |offset, current: &mut Vec<Item>, stack: &[Item]| {
                budget.spend(current.len())?;
                encoder.frame(offset, previous, current, stack)?;
                std::mem::swap(previous, current);
                current.clear();
                Ok::<(), Skip>(())
            };
            for frame in original.frames.iter() {
                locals.extend_frame(frame, current)?;
                write(body.relocate(frame.offset)?, current, frame.stack)?;
            }
            for landing in &body.landings {
                locals.woven_frame(landing.before_super, current);
                write(landing.offset, current, landing.stack.as_slice())?;
            }
            Ok::<(), Skip>(())
        })?;
        Ok(true)
    }
}

struct Encoder<'w, 'a> {
    out: &'w mut Vec<u8>,
    original: &'w Original<'a>,
    body: &'w Body,
    constants: &'w mut Constants<'a>,
    next_offset: usize,
}

impl Encoder<'_, '_> {
    /// Writes a frame in the shortest form that can express it.
    fn frame(
        &mut self,
        offset: usize,
        previous: &[Item],
        locals: &[Item],
        stack: &[Item],
    ) -> Result<(), Skip> {
        let delta = offset.checked_sub(self.next_offset).ok_or(BAD_OFFSET)? as u16;
        self.next_offset = offset + 1;
        let common = previous.len().min(locals.len());
        let growth =
            (previous[..common] == locals[..common]).then(|| locals.len() as isize - previous.len() as isize);
        match (growth, stack.len()) {
            (Some(0), 0) if delta < 64 => self.out.push(delta as u8),
            (Some(0), 1) if delta < 64 => self.out.push(SAME_LOCALS_ONE_ITEM + delta as u8),
            (Some(0), 1) => self.header(SAME_LOCALS_ONE_ITEM_EXTENDED, delta),
            (Some(growth @ -3..=3), 0) => {
                self.header(SAME_EXTENDED.wrapping_add_signed(growth as i8), delta);
                self.items(&locals[common..])?;
            }
            _ => {
                self.header(FULL, delta);
                self.out.put_u16(locals.len() as u16);
                self.items(locals)?;
                self.out.put_u16(stack.len() as u16);
            }
        }
        self.items(stack)
    }

    fn header(&mut self, tag: u8, operand: u16) {
        self.out.push(tag);
        self.out.put_u16(operand);
    }

    fn items(&mut self, items: &[Item]) -> Result<(), Skip> {
        for &item in items {
            match item {
                Item::Top => self.out.push(0),
                Item::Int => self.out.push(1),
                Item::Float => self.out.push(2),
                Item::Double => self.out.push(3),
                Item::Long => self.out.push(4),
                Item::Null => self.out.push(5),
                Item::UninitializedThis => self.out.push(6),
                Item::Object(class) => self.header(7, class),
                Item::Uninitialized(new) => self.header(8, self.body.relocate(new.into())? as u16),
                _ => {
                    let name = match (item, self.original.result) {
                        (Item::Parameter(number), _) => {
                            self.original.parameters[usize::from(number)].class_name()
                        }
                        (Item::Result, Some(result)) => result.class_name(),
                        (Item::Throwable, _) => b"java/lang/Throwable",
                        _ => b"java/lang/Object",
                    };
                    let class = self.constants.class(name)?;
                    self.header(7, class);
                }
            }
        }
        Ok(())
    }
}
