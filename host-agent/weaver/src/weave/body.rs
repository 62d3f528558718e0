//! Laying out the woven code:
//!
//! ```text
//! entry calls | the method's own code | shared return | catch-all | catch-all for the code before super()
//! ```
//!
//! Each of the last three is there only if it is needed.

use std::ops::Range;

use super::calls::{Assembler, Place};
use super::constants::Constants;
use super::flow::{self, Phase};
use super::locals::Locals;
use super::original::Original;
use crate::bytes::Put;
use crate::error::Budget;
use crate::opcode::{self, ATHROW, GOTO, IRETURN, RETURN};
use crate::read::code::{Handler, MAX_CODE_LENGTH};
use crate::read::frames::Item;
use crate::read::instruction::{BAD_OFFSET, Instruction, switch_padding};
use crate::{Advice, CallSiteAdvice, Malformed, Skip};

/// HotSpot's `HugeMethodLimit`: longer methods are only ever interpreted.
const MAX_COMPILED_LENGTH: usize = 8_000;
const GOTO_LENGTH: usize = 3;

/// Woven code that is reached by a jump or an exception, and so needs a frame.
pub struct Landing {
    pub offset: usize,
    pub before_super: bool,
    pub stack: Option<Item>,
}

#[derive(Default)]
pub struct Body {
    pub bytecode: Vec<u8>,
    pub max_stack: usize,
    pub max_locals: usize,
    /// Return calls that sit among the method's own code, which its handlers must not cover.
    pub holes: Vec<Range<usize>>,
    pub catch_alls: Vec<Handler>,
    pub landings: Vec<Landing>,
    /// The new offset for each old one, and for the old end.
    offsets: Vec<u32>,
}

impl Body {
    pub fn build<'a>(
        original: &Original<'a>,
        locals: &Locals,
        advice: &Advice,
        constants: &mut Constants<'a>,
        budget: &mut Budget,
    ) -> Result<Self, Skip> {
        let old_length = original.code.bytecode.len();
        let mut builder = Builder {
            original,
            assembler: Assembler::new(original, locals, constants),
            body: Self {
                bytecode: Vec::with_capacity(old_length + 64),
                offsets: Vec::with_capacity(old_length + 1),
                ..Self::default()
            },
            guards: Guards::default(),
            jumps: Vec::new(),
        };
        builder.assembler.write(&mut builder.body.bytecode, &advice.enter, Place::Entry)?;
        builder.write_own_code(advice, &flow::phases(original, budget)?)?;
        builder.write_catch_alls(advice)?;

        let Builder { mut body, assembler, jumps, .. } = builder;
        match body.bytecode.len() {
            length if length > MAX_CODE_LENGTH => return Err(Skip::CodeTooLarge),
            length if length > MAX_COMPILED_LENGTH && old_length <= MAX_COMPILED_LENGTH => {
                return Err(Skip::TooLargeToCompile);
            }
            _ => {}
        }
        jumps.iter().try_for_each(|jump| body.aim(jump))?;
        body.max_stack = assembler.max_stack.max(usize::from(!body.catch_alls.is_empty()));
        body.max_locals = assembler.max_locals;
        Ok(body)
    }

    /// Where control that went to `old` goes now: to the calls added before that instruction, if any.
    pub fn relocate(&self, old: usize) -> Result<usize, Malformed> {
        self.offsets.get(old).map(|&new| new as usize).ok_or(BAD_OFFSET)
    }

    fn aim(&mut self, jump: &PendingJump) -> Result<(), Skip> {
        let distance = self.relocate(jump.old_target)? as i32 - jump.instruction as i32;
        if jump.is_wide {
            self.bytecode.patch(jump.operand, &distance.to_be_bytes());
        } else {
            let distance = i16::try_from(distance).map_err(|_| Skip::BranchTooFar)?;
            self.bytecode.patch(jump.operand, &distance.to_be_bytes());
        }
        Ok(())
    }
}

struct PendingJump {
    instruction: usize,
    operand: usize,
    is_wide: bool,
    old_target: usize,
}

/// The stretches of new code that a catch-all may cover.
#[derive(Default)]
struct Guards(Vec<Guard>);

struct Guard {
    range: Range<usize>,
    before_super: bool,
    can_throw: bool,
}

impl Guards {
    fn cover(&mut self, range: Range<usize>, before_super: bool, can_throw: bool) {
        match self.0.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.range.end == range.start && last.before_super == before_super => {
                last.range.end = range.end;
                last.can_throw |= can_throw;
            }
            _ => self.0.push(Guard { range, before_super, can_throw }),
        }
    }
}

struct Builder<'w, 'a> {
    original: &'w Original<'a>,
    assembler: Assembler<'w, 'a>,
    body: Body,
    guards: Guards,
    jumps: Vec<PendingJump>,
}

impl Builder<'_, '_> {
    fn here(&self) -> usize {
        self.body.bytecode.len()
    }

    fn write_own_code(&mut self, advice: &Advice, phases: &[Phase]) -> Result<(), Skip> {
        let original = self.original;
        // Assembled once, in place, and then taken out to be copied to each return.
        let start = self.here();
        self.assembler.write(&mut self.body.bytecode, &advice.on_return, Place::Return)?;
        let on_return = self.body.bytecode.split_off(start);
        let share_return = self.should_share_return(on_return.len())?;

        let mut sites: Vec<_> = advice.call_sites.iter().collect();
        sites.sort_by_key(|site| site.offset);
        let mut sites = &sites[..];
        for &instruction in &original.instructions {
            if self.here() > MAX_CODE_LENGTH {
                return Err(Skip::CodeTooLarge);
            }
            self.body.offsets.push(self.here() as u32);
            let phase = phases.get(instruction.offset).copied().unwrap_or(Phase::Initialized);
            if instruction.is_return() {
                self.write_return(instruction, &on_return, share_return);
            } else if instruction.is_invoke() && !sites.is_empty() {
                let count =
                    sites.iter().take_while(|site| usize::from(site.offset) == instruction.offset).count();
                self.write_call_site(instruction, phase, &sites[..count])?;
                sites = &sites[count..];
            } else {
                self.copy(instruction, phase);
            }
        }
        if !sites.is_empty() {
            return Err(Skip::BadAdvice("a call site is not an invoke instruction"));
        }
        self.body.offsets.push(self.here() as u32);

        if share_return {
            let result = original.result.map(|result| result.kind());
            let stack = result.map(|kind| Item::of(kind, Item::Result));
            self.body.landings.push(Landing { offset: self.here(), before_super: false, stack });
            self.body.bytecode.extend_from_slice(&on_return);
            self.body.bytecode.push(result.map_or(RETURN, |kind| IRETURN + kind as u8));
        }
        Ok(())
    }

    /// Sharing saves bytes, which count against inlining. A method too long to compile gains nothing.
    fn should_share_return(&self, calls_length: usize) -> Result<bool, Malformed> {
        let returns = self.original.instructions.iter().filter(|it| it.is_return()).count();
        let exit_length = calls_length + 1;
        Ok(returns * GOTO_LENGTH + exit_length < returns * exit_length
            && self.original.code.bytecode.len() <= MAX_COMPILED_LENGTH
            && flow::returns_can_merge(self.original)?)
    }

    fn write_return(&mut self, instruction: Instruction, calls: &[u8], shared: bool) {
        let start = self.here();
        if shared {
            self.body.bytecode.extend_from_slice(&[GOTO, 0, 0]);
            let old_target = self.original.code.bytecode.len();
            self.jumps.push(PendingJump {
                instruction: start,
                operand: start + 1,
                is_wide: false,
                old_target,
            });
            self.guards.cover(start..self.here(), false, false);
        } else {
            if !calls.is_empty() {
                self.body.bytecode.extend_from_slice(calls);
                self.body.holes.push(start..self.here());
            }
            self.body.bytecode.push(instruction.opcode());
        }
    }

    fn write_call_site(
        &mut self,
        invoke: Instruction,
        phase: Phase,
        sites: &[&CallSiteAdvice],
    ) -> Result<(), Skip> {
        for site in sites {
            self.write_guarded(&site.before, phase != Phase::Initialized)?;
        }
        self.copy(invoke, phase);
        sites.iter().try_for_each(|site| self.write_guarded(&site.after, phase == Phase::BeforeSuper))
    }

    fn write_guarded(&mut self, calls: &[crate::Call], before_super: bool) -> Result<(), Skip> {
        let start = self.here();
        self.assembler.write(&mut self.body.bytecode, calls, Place::CallSite { before_super })?;
        self.guards.cover(start..self.here(), before_super, true);
        Ok(())
    }

    fn copy(&mut self, instruction: Instruction, phase: Phase) {
        let start = self.here();
        let out = &mut self.body.bytecode;
        if instruction.is_switch() {
            out.push(instruction.opcode());
            out.resize(start + 1 + switch_padding(start), 0);
            out.extend_from_slice(&instruction.bytes[1 + switch_padding(instruction.offset)..]);
        } else {
            instruction.bytes.iter().for_each(|&byte| out.push(byte));
        }
        let end = out.len();
        // Debug tables may point into the middle of an instruction.
        for inner in 1..instruction.bytes.len() {
            self.body.offsets.push((start + inner).min(end - 1) as u32);
        }
        for jump in instruction.jumps() {
            let operand = end - jump.from_end;
            self.jumps.push(PendingJump {
                instruction: start,
                operand,
                is_wide: jump.is_wide,
                old_target: jump.target,
            });
        }
        // HotSpot checks a handler of the super call against the locals both before and after it, and no
        // frame fits both.
        if phase != Phase::SuperCall {
            self.guards.cover(
                start..end,
                phase == Phase::BeforeSuper,
                opcode::can_throw(instruction.opcode()),
            );
        }
    }

    fn write_catch_alls(&mut self, advice: &Advice) -> Result<(), Skip> {
        if advice.on_throw.is_empty() {
            return Ok(());
        }
        for before_super in [false, true] {
            let (target, rows) = (self.here(), self.body.catch_alls.len());
            let guards = self.guards.0.iter().filter(|it| it.can_throw && it.before_super == before_super);
            self.body.catch_alls.extend(guards.map(|it| Handler {
                range: it.range.clone(),
                target,
                catch_type: 0,
            }));
            if self.body.catch_alls.len() > rows {
                self.body.landings.push(Landing {
                    offset: target,
                    before_super,
                    stack: Some(Item::Throwable),
                });
                self.assembler.write(
                    &mut self.body.bytecode,
                    &advice.on_throw,
                    Place::Throw { before_super },
                )?;
                self.body.bytecode.push(ATHROW);
            }
        }
        Ok(())
    }
}
