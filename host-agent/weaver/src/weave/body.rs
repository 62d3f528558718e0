//! Laying out the woven code:
//!
//! ```text
//! entry calls | the method's own code | shared return | catch-all | catch-all for the code before super()
//! ```
//!
//! Each of the last three is there only if it is needed.

use std::mem::take;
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
use crate::{Advice, Call, CallSiteAdvice, Malformed, Skip};

/// HotSpot's `HugeMethodLimit`: longer methods are only ever interpreted.
const MAX_COMPILED_LENGTH: usize = 8_000;
const GOTO_LENGTH: usize = 3;

/// Woven code that is reached by a jump or an exception, and so needs a frame.
pub struct Landing {
    pub offset: usize,
    pub before_super: bool,
    pub stack: Option<Item>,
}

/// One method's woven code. It is built again for each method, in the same buffers.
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
    guards: Guards,
    jumps: Vec<PendingJump>,
    return_calls: Vec<u8>,
    hook_descriptor: Vec<u8>,
}

impl Body {
    pub fn build<'a>(
        &mut self,
        original: &Original<'a>,
        locals: &Locals,
        advice: &Advice,
        constants: &mut Constants<'a>,
        budget: &mut Budget,
    ) -> Result<(), Skip> {
        let old_length = original.code.bytecode.len();
        self.reset(old_length);
        let assembler = Assembler::new(original, locals, constants, take(&mut self.hook_descriptor));
        let mut builder = Builder { original, assembler, body: self };
        builder.assembler.write(&mut builder.body.bytecode, &advice.enter, Place::Entry)?;
        builder.write_own_code(advice, &flow::phases(original, budget)?)?;
        builder.write_catch_alls(advice)?;

        let Assembler { max_stack, max_locals, descriptor, .. } = builder.assembler;
        self.max_stack = max_stack.max(usize::from(!self.catch_alls.is_empty()));
        self.max_locals = max_locals;
        self.hook_descriptor = descriptor;
        match self.bytecode.len() {
            length if length > MAX_CODE_LENGTH => Err(Skip::CodeTooLarge),
            length if length > MAX_COMPILED_LENGTH && old_length <= MAX_COMPILED_LENGTH => {
                Err(Skip::TooLargeToCompile)
            }
            _ => self.aim_jumps(),
        }
    }

    fn reset(&mut self, old_length: usize) {
        self.bytecode.clear();
        self.bytecode.reserve(old_length + 128);
        self.offsets.clear();
        self.offsets.reserve(old_length + 128);
        self.holes.clear();
        self.catch_alls.clear();
        self.landings.clear();
        self.guards.0.clear();
        self.jumps.clear();
        self.return_calls.clear();
    }

    /// Where control that went to `old` goes now: to the calls added before that instruction, if any.
    pub fn relocate(&self, old: usize) -> Result<usize, Malformed> {
        self.offsets.get(old).map(|&new| new as usize).ok_or(BAD_OFFSET)
    }

    fn aim_jumps(&mut self) -> Result<(), Skip> {
        for jump in &self.jumps {
            let distance = self.relocate(jump.old_target)? as i32 - jump.instruction as i32;
            if jump.is_wide {
                self.bytecode.patch(jump.operand, &distance.to_be_bytes());
            } else {
                let distance = i16::try_from(distance).map_err(|_| Skip::BranchTooFar)?;
                self.bytecode.patch(jump.operand, &distance.to_be_bytes());
            }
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
    /// From the first instruction that can throw to the last. The verifier pays for each one that is covered.
    throwing: Option<Range<usize>>,
}

impl Guards {
    fn cover(&mut self, range: Range<usize>, before_super: bool, throwing: Option<Range<usize>>) {
        match self.0.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.range.end == range.start && last.before_super == before_super => {
                last.range.end = range.end;
                if let Some(more) = throwing {
                    last.throwing.get_or_insert(more.clone()).end = more.end;
                }
            }
            _ => self.0.push(Guard { range, before_super, throwing }),
        }
    }
}

struct Builder<'w, 'a> {
    original: &'w Original<'a>,
    assembler: Assembler<'w, 'a>,
    body: &'w mut Body,
}

impl Builder<'_, '_> {
    fn here(&self) -> usize {
        self.body.bytecode.len()
    }

    fn write_own_code(&mut self, advice: &Advice, phases: &[Phase]) -> Result<(), Skip> {
        let original = self.original;
        self.assembler.write(&mut self.body.return_calls, &advice.on_return, Place::Return)?;
        let share_return = self.should_share_return()?;

        let mut sites: Vec<_> = advice.call_sites.iter().collect();
        sites.sort_by_key(|site| site.offset);
        let mut sites = &sites[..];
        let phase_of = |it: &Instruction| phases.get(it.offset).copied().unwrap_or(Phase::Initialized);
        let mut rest = &original.instructions[..];
        while let [first, later @ ..] = rest {
            if self.here() > MAX_CODE_LENGTH {
                return Err(Skip::CodeTooLarge);
            }
            self.body.offsets.push(self.here() as u32);
            let phase = phase_of(first);
            let next_site = sites.first().map(|site| usize::from(site.offset));
            let mut taken = 1;
            if first.is_return() {
                self.write_return(*first, share_return);
            } else if first.is_switch() {
                self.write_switch(*first, phase);
            } else if first.is_invoke() && next_site == Some(first.offset) {
                let count = sites.partition_point(|site| usize::from(site.offset) == first.offset);
                self.write_call_site(*first, phase, &sites[..count])?;
                sites = &sites[count..];
            } else {
                let moves_along = |it: &&Instruction| {
                    !it.is_return()
                        && !it.is_switch()
                        && next_site != Some(it.offset)
                        && phase_of(it) == phase
                };
                taken += later.iter().take_while(moves_along).count();
                self.copy(&rest[..taken], phase);
            }
            rest = &rest[taken..];
        }
        if !sites.is_empty() {
            return Err(Skip::BadAdvice("a call site is not an invoke instruction"));
        }
        self.body.offsets.push(self.here() as u32);

        if share_return {
            let result = original.result.map(|result| result.kind());
            let stack = result.map(|kind| Item::of(kind, Item::Result));
            self.body.landings.push(Landing { offset: self.here(), before_super: false, stack });
            self.body.bytecode.extend_from_slice(&self.body.return_calls);
            self.body.bytecode.push(result.map_or(RETURN, |kind| IRETURN + kind as u8));
        }
        Ok(())
    }

    /// Sharing saves bytes, which count against inlining. A method too long to compile gains nothing.
    fn should_share_return(&self) -> Result<bool, Malformed> {
        let returns = self.original.instructions.iter().filter(|it| it.is_return()).count();
        let exit_length = self.body.return_calls.len() + 1;
        Ok(returns * GOTO_LENGTH + exit_length < returns * exit_length
            && self.original.code.bytecode.len() <= MAX_COMPILED_LENGTH
            && flow::returns_can_merge(self.original)?)
    }

    fn write_return(&mut self, instruction: Instruction, shared: bool) {
        let start = self.here();
        if shared {
            self.body.bytecode.extend_from_slice(&[GOTO, 0, 0]);
            let old_target = self.original.code.bytecode.len();
            self.body.jumps.push(PendingJump {
                instruction: start,
                operand: start + 1,
                is_wide: false,
                old_target,
            });
            self.body.guards.cover(start..self.here(), false, None);
        } else {
            if !self.body.return_calls.is_empty() {
                self.body.bytecode.extend_from_slice(&self.body.return_calls);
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
        self.copy(&[invoke], phase);
        sites.iter().try_for_each(|site| self.write_guarded(&site.after, phase == Phase::BeforeSuper))
    }

    fn write_guarded(&mut self, calls: &[Call], before_super: bool) -> Result<(), Skip> {
        let start = self.here();
        self.assembler.write(&mut self.body.bytecode, calls, Place::CallSite { before_super })?;
        self.body.guards.cover(start..self.here(), before_super, Some(start..self.here()));
        Ok(())
    }

    fn write_switch(&mut self, switch: Instruction, phase: Phase) {
        let start = self.here();
        self.body.bytecode.push(switch.opcode());
        self.body.bytecode.resize(start + 1 + switch_padding(start), 0);
        self.body.bytecode.extend_from_slice(&switch.bytes[1 + switch_padding(switch.offset)..]);
        let end = self.here();
        self.body.offsets.extend((start + 1..start + switch.bytes.len()).map(|new| new.min(end - 1) as u32));
        self.note_jumps(switch, start..end);
        self.body.guards.cover(start..end, phase == Phase::BeforeSuper, Some(start..end));
    }

    /// Copies consecutive instructions whose lengths do not change.
    fn copy(&mut self, run: &[Instruction], phase: Phase) {
        let (start, old) = (self.here(), run[0].offset..run[run.len() - 1].end());
        self.body.bytecode.extend_from_slice(&self.original.code.bytecode[old.clone()]);
        let end = self.here();
        // Every byte is mapped, because debug tables may point into the middle of an instruction.
        self.body.offsets.extend(start as u32 + 1..end as u32);
        for &instruction in run.iter().filter(|it| it.is_branch()) {
            let new = start + (instruction.offset - old.start);
            self.note_jumps(instruction, new..new + instruction.bytes.len());
        }
        // HotSpot checks a handler of the super call against the locals both before and after it, and no
        // frame fits both.
        if phase != Phase::SuperCall {
            let mut throwers = run.iter().filter(|it| opcode::can_throw(it.opcode()));
            let moved = |offset: usize| start + (offset - old.start);
            let throwing = throwers
                .next()
                .map(|first| moved(first.offset)..moved(throwers.next_back().unwrap_or(first).end()));
            self.body.guards.cover(start..end, phase == Phase::BeforeSuper, throwing);
        }
    }

    fn note_jumps(&mut self, instruction: Instruction, new: Range<usize>) {
        self.body.jumps.extend(instruction.jumps().map(|jump| PendingJump {
            instruction: new.start,
            operand: new.end - jump.from_end,
            is_wide: jump.is_wide,
            old_target: jump.target,
        }));
    }

    fn write_catch_alls(&mut self, advice: &Advice) -> Result<(), Skip> {
        if advice.on_throw.is_empty() {
            return Ok(());
        }
        for before_super in [false, true] {
            let (target, rows) = (self.here(), self.body.catch_alls.len());
            let guards = self.body.guards.0.iter().filter(|it| it.before_super == before_super);
            let ranges = guards.filter_map(|it| it.throwing.clone());
            self.body.catch_alls.extend(ranges.map(|range| Handler { range, target, catch_type: 0 }));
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
