//! The two things that weaving must know about the operand stack. Neither needs a class hierarchy.

use super::original::{FRAMES_OPTIONAL, Original};
use crate::error::Budget;
use crate::opcode::{DUP, DUP2, DUP2_X2, INVOKESPECIAL, JSR, JSR_W, MONITORENTER, MONITOREXIT, SWAP};
use crate::read::frames::{Frame, Item, slot_count, with_slots};
use crate::read::instruction::{BAD_OFFSET, Instruction};
use crate::{Malformed, Skip};

/// Where an instruction stands relative to a constructor's `super(...)` or `this(...)`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    BeforeSuper,
    SuperCall,
    /// Also all the code of a method that is no constructor.
    Initialized,
}

/// One way through a constructor, and the places on it that hold the uninitialised `this`.
#[derive(Clone)]
struct Path {
    offset: usize,
    stack: Vec<bool>,
    locals: Vec<usize>,
}

impl Path {
    fn starting_at(frame: Frame) -> Self {
        let is_this = |item| item == Item::UninitializedThis;
        Self {
            offset: frame.offset,
            stack: frame.stack.iter().flat_map(|&it| std::iter::repeat_n(is_this(it), it.slots())).collect(),
            locals: with_slots(frame.locals).filter(|&(_, it)| is_this(it)).map(|(slot, _)| slot).collect(),
        }
    }

    /// Applies an instruction, and says whether it initialises `this`.
    fn step(&mut self, instruction: Instruction, original: &Original) -> Result<bool, Skip> {
        let (popped, pushed) = instruction.stack_effect(original.pool)?;
        let base = self.stack.len().checked_sub(popped).ok_or(Malformed("the operand stack underflows"))?;
        let takes_this = self.stack.get(base) == Some(&true);
        match instruction.opcode() {
            JSR | JSR_W => return Err(Skip::SubroutineBeforeSuper),
            // The verifier lets no other `invokespecial` have an uninitialised receiver.
            INVOKESPECIAL if takes_this => return Ok(true),
            opcode @ DUP..=DUP2_X2 => {
                let copied = if opcode < DUP2 { 1 } else { 2 };
                self.stack.extend_from_within(self.stack.len() - copied..);
                self.stack[base..].rotate_right(copied);
            }
            SWAP => self.stack.swap(base, base + 1),
            _ => {
                if let Some(written) = instruction.written_locals() {
                    self.locals.retain(|slot| !written.contains(slot));
                    self.locals.extend(takes_this.then_some(written.start));
                }
                let loads_this = instruction.loaded_local().is_some_and(|slot| self.locals.contains(&slot));
                self.stack.truncate(base);
                self.stack.resize(base + pushed, loads_this);
            }
        }
        Ok(false)
    }
}

/// The phase at each offset of a constructor; empty for any other method.
///
/// The call that initialises `this` need not be the first `<init>`, nor the only one, so `this` is followed
/// along every path. One visit to an instruction is enough: where paths disagree about a place, the verifier
/// forbids its use.
pub fn phases(original: &Original, budget: &mut Budget) -> Result<Vec<Phase>, Skip> {
    if !original.must_call_super {
        return Ok(Vec::new());
    }
    let code = &original.code;
    let mut phases = vec![Phase::Initialized; code.bytecode.len()];
    // Frames lead into dead code too, which is verified like the rest.
    let mut paths: Vec<_> =
        original.frames.iter().filter(Frame::is_before_super).map(Path::starting_at).collect();
    paths.push(Path { offset: 0, stack: Vec::new(), locals: vec![0] });
    while let Some(mut path) = paths.pop() {
        while *phases.get(path.offset).ok_or(BAD_OFFSET)? == Phase::Initialized {
            let instruction = Instruction::at(code.bytecode, path.offset)?;
            budget.spend(code.handlers().len() + path.locals.len())?;
            for handler in code.handlers().filter(|handler| handler.range.contains(&path.offset)) {
                budget.spend(16 + path.locals.len())?;
                paths.push(Path { offset: handler.target, stack: vec![false], locals: path.locals.clone() });
            }
            if path.step(instruction, original)? {
                phases[path.offset] = Phase::SuperCall;
                break;
            }
            phases[path.offset] = Phase::BeforeSuper;
            for jump in instruction.jumps() {
                budget.spend(path.stack.len() + path.locals.len())?;
                paths.push(Path { offset: jump.target, ..path.clone() });
            }
            if !instruction.falls_through() {
                break;
            }
            path.offset = instruction.end();
        }
    }
    Ok(phases)
}

/// Whether all returns can become jumps to one exit: each must be known to have only its result on the
/// stack, and none may be able to fail for a lock that is still held.
pub fn returns_can_merge(original: &Original) -> Result<bool, Malformed> {
    if original.major_version <= FRAMES_OPTIONAL {
        return Ok(false);
    }
    let mut frames = original.frames.iter().peekable();
    let mut depth = Some(0);
    for instruction in &original.instructions {
        if let Some(frame) = frames.next_if(|frame| frame.offset == instruction.offset) {
            depth = Some(slot_count(frame.stack));
        }
        let (popped, pushed) = instruction.stack_effect(original.pool)?;
        // The depth is unknown where the JVM has dropped the frames of a class that it did not verify.
        let Some(left) = depth.and_then(|depth| depth.checked_sub(popped)) else { return Ok(false) };
        if instruction.is_return() && left != 0 || matches!(instruction.opcode(), MONITORENTER | MONITOREXIT)
        {
            return Ok(false);
        }
        depth = instruction.falls_through().then_some(left + pushed);
    }
    Ok(true)
}
