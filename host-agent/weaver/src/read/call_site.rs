//! The calls that a method makes.

use std::borrow::Cow;

use super::instruction::Instruction;
use super::pool::{Member, text};
use crate::bytes::{Reader, column};
use crate::opcode::{INVOKEINTERFACE, INVOKESPECIAL, INVOKESTATIC, INVOKEVIRTUAL};
use crate::{Malformed, Method};

/// An invoke instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite<'a> {
    /// Where the instruction is in the unwoven code.
    pub offset: u16,
    pub kind: InvokeKind,
    /// The internal name of the class that the call names; empty for `invokedynamic`.
    pub owner: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub descriptor: Cow<'a, str>,
    pub line: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl<'a> Method<'a> {
    /// The method's invoke instructions, in the order of its code.
    pub fn call_sites(&self) -> Result<Vec<CallSite<'a>>, Malformed> {
        let lines = self.lines()?;
        let sites = self.invocations()?.into_iter().map(|(instruction, target)| {
            let offset = instruction.offset as u16;
            CallSite {
                offset,
                kind: match instruction.opcode() {
                    INVOKEVIRTUAL => InvokeKind::Virtual,
                    INVOKESPECIAL => InvokeKind::Special,
                    INVOKESTATIC => InvokeKind::Static,
                    INVOKEINTERFACE => InvokeKind::Interface,
                    _ => InvokeKind::Dynamic,
                },
                owner: text(target.owner),
                name: text(target.name),
                descriptor: text(target.descriptor),
                line: lines[..lines.partition_point(|row| row.0 <= offset)].last().map(|row| row.1),
            }
        });
        Ok(sites.collect())
    }

    pub(crate) fn invocations(&self) -> Result<Vec<(Instruction<'a>, Member<'a>)>, Malformed> {
        let Some(code) = self.code()? else { return Ok(Vec::new()) };
        let invokes = code.instructions()?.into_iter().filter(Instruction::is_invoke);
        invokes.map(|invoke| Ok((invoke, self.pool.member(invoke.constant())?))).collect()
    }

    /// Offsets, in order, with the source line that starts at each.
    pub fn lines(&self) -> Result<Vec<(u16, u16)>, Malformed> {
        let mut lines = Vec::new();
        if let Some(code) = self.code()? {
            for table in code.attributes.named(&self.pool, b"LineNumberTable") {
                let rows = Reader(table.body).table::<4>()?;
                lines.extend(rows.iter().map(|row| (column(row, 0), column(row, 1))));
            }
        }
        lines.sort_by_key(|row| row.0);
        Ok(lines)
    }
}
