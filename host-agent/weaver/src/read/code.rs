//! The `Code` attribute (JVMS 4.7.3).

use std::ops::Range;

use super::attribute::Attributes;
use super::instruction::Instruction;
use crate::Malformed;
use crate::bytes::{Reader, column};

pub const MAX_CODE_LENGTH: usize = 65_535;

pub struct Code<'a> {
    pub max_stack: usize,
    pub max_locals: usize,
    pub bytecode: &'a [u8],
    pub attributes: Attributes<'a>,
    exception_table: &'a [[u8; 8]],
}

/// A row of the exception table.
pub struct Handler {
    pub range: Range<usize>,
    pub target: usize,
    /// 0 catches everything.
    pub catch_type: u16,
}

impl<'a> Code<'a> {
    pub fn parse(body: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(body);
        let (max_stack, max_locals) = (reader.u16()?.into(), reader.u16()?.into());
        let length = reader.u32()? as usize;
        if !(1..=MAX_CODE_LENGTH).contains(&length) {
            return Err(Malformed("a method's code is empty or too long"));
        }
        let (bytecode, exception_table) = (reader.take(length)?, reader.table()?);
        Ok(Self {
            max_stack,
            max_locals,
            bytecode,
            exception_table,
            attributes: Attributes::parse(&mut reader)?,
        })
    }

    pub fn handlers(&self) -> impl ExactSizeIterator<Item = Handler> {
        self.exception_table.iter().map(|row| Handler {
            range: column(row, 0).into()..column(row, 1).into(),
            target: column(row, 2).into(),
            catch_type: column(row, 3),
        })
    }

    pub fn instructions(&self) -> Result<Vec<Instruction<'a>>, Malformed> {
        let mut instructions = Vec::new();
        self.decode_into(&mut instructions).map(|()| instructions)
    }

    pub fn decode_into(&self, instructions: &mut Vec<Instruction<'a>>) -> Result<(), Malformed> {
        instructions.reserve(self.bytecode.len());
        let mut offset = 0;
        while offset < self.bytecode.len() {
            let instruction = Instruction::at(self.bytecode, offset)?;
            offset = instruction.end();
            instructions.push(instruction);
        }
        Ok(())
    }
}
