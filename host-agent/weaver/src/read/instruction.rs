//! Decoding single instructions (JVMS chapter 6).

use std::ops::Range;

use super::descriptor::{self, FieldType};
use super::pool::Pool;
use crate::Malformed;
use crate::bytes::{Reader, TRUNCATED};
use crate::opcode::*;

pub const BAD_OFFSET: Malformed = Malformed("an offset lies outside its method's code");

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub offset: usize,
    /// The opcode and all of its operands.
    pub bytes: &'a [u8],
}

/// An operand that holds the distance to another instruction.
pub struct Jump {
    /// Where the operand starts, counted back from the instruction's end, since a switch's padding varies.
    pub from_end: usize,
    pub is_wide: bool,
    /// May lie outside the code.
    pub target: usize,
}

/// The bytes between a switch's opcode and its table, which is aligned to four.
pub fn switch_padding(offset: usize) -> usize {
    3 - offset % 4
}

impl<'a> Instruction<'a> {
    #[inline]
    pub fn at(bytecode: &'a [u8], offset: usize) -> Result<Self, Malformed> {
        let opcode = *bytecode.get(offset).ok_or(BAD_OFFSET)?;
        let rest = &bytecode[offset..];
        let length = match LENGTHS[usize::from(opcode)] {
            0 => variable_length(rest, offset)?,
            length => length.into(),
        };
        Ok(Self { offset, bytes: rest.get(..length).ok_or(TRUNCATED)? })
    }

    pub fn end(&self) -> usize {
        self.offset + self.bytes.len()
    }

    /// For a `wide` instruction, the opcode that it widens.
    pub fn opcode(&self) -> u8 {
        self.bytes[usize::from(self.bytes[0] == WIDE)]
    }

    pub fn is_return(&self) -> bool {
        matches!(self.bytes[0], IRETURN..=RETURN)
    }

    pub fn is_invoke(&self) -> bool {
        matches!(self.bytes[0], INVOKEVIRTUAL..=INVOKEDYNAMIC)
    }

    pub fn is_branch(&self) -> bool {
        matches!(self.bytes[0], IFEQ..=JSR | IFNULL..=JSR_W)
    }

    pub fn is_switch(&self) -> bool {
        matches!(self.bytes[0], TABLESWITCH | LOOKUPSWITCH)
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.opcode(), GOTO | GOTO_W | RET..=RETURN | ATHROW)
    }

    /// The constant that a field or invoke instruction refers to.
    pub fn constant(&self) -> u16 {
        u16::from_be_bytes([self.bytes[1], self.bytes[2]])
    }

    /// The local that a load, store or `iinc` names.
    fn local(&self) -> usize {
        match self.bytes[0] {
            WIDE => u16::from_be_bytes([self.bytes[2], self.bytes[3]]).into(),
            opcode @ ILOAD_0..=ALOAD_3 => usize::from(opcode - ILOAD_0) % 4,
            opcode @ ISTORE_0..=ASTORE_3 => usize::from(opcode - ISTORE_0) % 4,
            _ => self.bytes[1].into(),
        }
    }

    pub fn loaded_local(&self) -> Option<usize> {
        matches!(self.opcode(), ILOAD..=ALOAD_3).then(|| self.local())
    }

    pub fn written_locals(&self) -> Option<Range<usize>> {
        let slots = match self.opcode() {
            opcode @ ISTORE..=ASTORE_3 => fixed_stack_effect(opcode).0.into(),
            IINC => 1,
            _ => return None,
        };
        Some(self.local()..self.local() + slots)
    }

    #[inline]
    pub fn jumps(&self) -> impl Iterator<Item = Jump> + use<'a> {
        let Self { offset, bytes } = *self;
        // A switch has its default first, and its other jumps from 12 bytes after that.
        let (first, count, stride, is_wide) = match bytes[0] {
            IFEQ..=JSR | IFNULL | IFNONNULL => (1, 1, 0, false),
            GOTO_W | JSR_W => (1, 1, 0, true),
            TABLESWITCH | LOOKUPSWITCH => {
                let first = 1 + switch_padding(offset);
                let stride = if bytes[0] == TABLESWITCH { 4 } else { 8 };
                (first, 1 + (bytes.len() - first).saturating_sub(12).div_ceil(stride), stride, true)
            }
            _ => (0, 0, 0, false),
        };
        (0..count).map(move |index| {
            let at = if index == 0 { first } else { first + 12 + (index - 1) * stride };
            let distance = if is_wide {
                i32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
            } else {
                i16::from_be_bytes([bytes[at], bytes[at + 1]]).into()
            };
            Jump {
                from_end: bytes.len() - at,
                is_wide,
                target: offset.wrapping_add_signed(distance as isize),
            }
        })
    }

    /// The stack slots popped and pushed.
    #[inline]
    pub fn stack_effect(&self, pool: &Pool) -> Result<(usize, usize), Malformed> {
        let slots = |value: Option<FieldType>| value.map_or(0, |value| value.kind().slots());
        Ok(match self.opcode() {
            opcode @ (GETSTATIC | PUTSTATIC | GETFIELD | PUTFIELD) => {
                let value = slots(FieldType::take(&mut pool.member(self.constant())?.descriptor));
                let receiver = usize::from(opcode >= GETFIELD);
                if matches!(opcode, GETSTATIC | GETFIELD) { (receiver, value) } else { (receiver + value, 0) }
            }
            opcode @ INVOKEVIRTUAL..=INVOKEDYNAMIC => {
                let mut popped = usize::from(!matches!(opcode, INVOKESTATIC | INVOKEDYNAMIC));
                let target = pool.member(self.constant())?;
                let result = descriptor::walk(target.descriptor, |value| popped += value.kind().slots())?;
                (popped, slots(result))
            }
            MULTIANEWARRAY => (self.bytes[3].into(), 1),
            opcode => {
                let (popped, pushed) = fixed_stack_effect(opcode);
                (popped.into(), pushed.into())
            }
        })
    }
}

fn variable_length(rest: &[u8], offset: usize) -> Result<usize, Malformed> {
    const INVALID: Malformed = Malformed("an instruction is invalid");
    match *rest {
        [WIDE, IINC, ..] => Ok(6),
        [WIDE, ILOAD..=ALOAD | ISTORE..=ASTORE | RET, ..] => Ok(4),
        [opcode @ (TABLESWITCH | LOOKUPSWITCH), ..] => {
            let mut reader = Reader(rest);
            reader.take(1 + switch_padding(offset) + 4)?;
            let first = i64::from(reader.i32()?);
            let table =
                if opcode == TABLESWITCH { 4 * (i64::from(reader.i32()?) - first + 1) } else { 8 * first };
            reader.take(usize::try_from(table).map_err(|_| INVALID)?)?;
            Ok(rest.len() - reader.0.len())
        }
        _ => Err(INVALID),
    }
}
