//! Turning hook calls into instructions.

use super::constants::Constants;
use super::locals::{self, Local, Locals};
use super::original::{MAX_ARGUMENT_SLOTS, Original};
use crate::bytes::Put;
use crate::opcode::*;
use crate::read::descriptor::Kind;
use crate::{Call, Hook, Skip, Value};

const FLOAT_BITS: Hook = Hook { class: "java/lang/Float", name: "floatToRawIntBits" };
const DOUBLE_BITS: Hook = Hook { class: "java/lang/Double", name: "doubleToRawLongBits" };
const OBJECT: &[u8] = b"Ljava/lang/Object;";

/// Where in the method calls are made, which decides the values that they can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Entry,
    Return,
    Throw { before_super: bool },
    CallSite { before_super: bool },
}

/// Writes code that leaves the operand stack as it found it and has no branches, so needs no frames.
pub struct Assembler<'w, 'a> {
    original: &'w Original<'a>,
    locals: &'w Locals,
    constants: &'w mut Constants<'a>,
    /// A buffer for the descriptor of the call in hand.
    pub descriptor: Vec<u8>,
    pub max_stack: usize,
    pub max_locals: usize,
}

impl<'w, 'a> Assembler<'w, 'a> {
    pub fn new(
        original: &'w Original<'a>,
        locals: &'w Locals,
        constants: &'w mut Constants<'a>,
        descriptor: Vec<u8>,
    ) -> Self {
        let (max_stack, max_locals) = (original.code.max_stack, locals.end);
        Self { original, locals, constants, descriptor, max_stack, max_locals }
    }

    pub fn write(&mut self, out: &mut Vec<u8>, calls: &[Call], place: Place) -> Result<(), Skip> {
        if place == Place::Entry {
            for (from, to) in self.locals.copies() {
                load(out, from);
                store(out, to);
                self.need_stack(place, from.kind.slots());
            }
        }
        // A first argument can be duplicated from the top of the stack. A later one needs a local.
        if let Some((value, local)) = self.outcome(place)
            && calls.iter().any(|call| call.arguments.iter().skip(1).any(|&argument| argument == value))
        {
            duplicate(out, local.kind);
            store(out, local);
            self.max_locals = self.max_locals.max(local.slot + local.kind.slots());
        }
        for (position, call) in calls.iter().enumerate() {
            let is_set = |token| calls[..position].iter().any(|earlier| earlier.token == Some(token));
            if place == Place::Entry
                && call.arguments.iter().any(|it| matches!(*it, Value::Token(n) if !is_set(n)))
            {
                return Err(Skip::BadAdvice("a token is read before it is set"));
            }
            self.write_call(out, call, place)?;
        }
        Ok(())
    }

    fn write_call(&mut self, out: &mut Vec<u8>, call: &Call, place: Place) -> Result<(), Skip> {
        self.descriptor.clear();
        self.descriptor.push(b'(');
        let mut slots = 0;
        for (position, &value) in call.arguments.iter().enumerate() {
            let (descriptor, size) = match value {
                Value::Int(constant) => self.push_int(out, constant).map(|()| (&b"I"[..], 1))?,
                _ => match self.push(out, value, place, position == 0)? {
                    Kind::Reference => (OBJECT, 1),
                    primitive => self.widen(out, primitive).map(|()| (&b"J"[..], 2))?,
                },
            };
            self.descriptor.extend_from_slice(descriptor);
            slots += size;
        }
        if slots > MAX_ARGUMENT_SLOTS {
            return Err(Skip::BadAdvice("a hook takes more than 255 slots of arguments"));
        }
        self.descriptor.extend_from_slice(if call.token.is_some() { b")J" } else { b")V" });
        invoke(out, self.constants.method(call.hook, &self.descriptor)?);
        if let Some(token) = call.token {
            let local = self.locals.get(Value::Token(token)).filter(|_| place == Place::Entry);
            store(out, local.ok_or(Skip::BadAdvice("only an entry call can set a token"))?);
            slots = slots.max(2);
        }
        self.need_stack(place, slots);
        Ok(())
    }

    fn need_stack(&mut self, place: Place, slots: usize) {
        let below = match place {
            Place::Entry => 0,
            Place::Throw { .. } => 1,
            Place::Return | Place::CallSite { .. } => self.original.code.max_stack,
        };
        self.max_stack = self.max_stack.max(below + slots);
    }

    /// The value that is on top of the stack at an exit, and the local that can hold it.
    fn outcome(&self, place: Place) -> Option<(Value, Local)> {
        let (value, kind) = match place {
            Place::Return => (Value::Returned, self.original.result?.kind()),
            Place::Throw { .. } => (Value::Thrown, Kind::Reference),
            Place::Entry | Place::CallSite { .. } => return None,
        };
        Some((value, Local { slot: self.locals.end, kind }))
    }

    fn push(&self, out: &mut Vec<u8>, value: Value, place: Place, is_first: bool) -> Result<Kind, Skip> {
        let before_super = match place {
            Place::Entry => self.original.must_call_super,
            Place::Return => false,
            Place::Throw { before_super } | Place::CallSite { before_super } => before_super,
        };
        if value == Value::Null || value == Value::This && (self.original.is_static || before_super) {
            out.push(ACONST_NULL);
            return Ok(Kind::Reference);
        }
        if value == Value::Zero {
            out.push(crate::opcode::LCONST_0);
            return Ok(Kind::Long);
        }
        let local = match self.outcome(place) {
            Some((outcome, local)) if outcome == value && is_first => {
                duplicate(out, local.kind);
                return Ok(local.kind);
            }
            Some((outcome, local)) if outcome == value => Some(local),
            _ if place == Place::Entry => locals::argument(self.original, value).or(self.locals.get(value)),
            _ => self.locals.get(value),
        };
        let local = local.ok_or(Skip::BadAdvice(match value {
            Value::Token(_) => "a token is never set",
            Value::Returned => "there is no result at that place",
            Value::Thrown => "there is no exception at that place",
            _ => "there is no such parameter",
        }))?;
        load(out, local);
        Ok(local.kind)
    }

    fn push_int(&mut self, out: &mut Vec<u8>, value: i32) -> Result<(), Skip> {
        match value {
            -1..=5 => out.push(ICONST_0.wrapping_add_signed(value as i8)),
            -128..=127 => out.extend_from_slice(&[BIPUSH, value as u8]),
            -32_768..=32_767 => out.extend_from_slice(&[SIPUSH, (value >> 8) as u8, value as u8]),
            _ => {
                out.push(LDC_W);
                out.put_u16(self.constants.integer(value)?);
            }
        }
        Ok(())
    }

    /// Turns the primitive on top of the stack into a `long`.
    fn widen(&mut self, out: &mut Vec<u8>, kind: Kind) -> Result<(), Skip> {
        match kind {
            Kind::Float => invoke(out, self.constants.method(FLOAT_BITS, b"(F)I")?),
            Kind::Double => invoke(out, self.constants.method(DOUBLE_BITS, b"(D)J")?),
            _ => {}
        }
        if kind.slots() == 1 {
            out.push(I2L);
        }
        Ok(())
    }
}

fn invoke(out: &mut Vec<u8>, method: u16) {
    out.push(INVOKESTATIC);
    out.put_u16(method);
}

fn duplicate(out: &mut Vec<u8>, kind: Kind) {
    out.push(if kind.slots() == 2 { DUP2 } else { DUP });
}

fn load(out: &mut Vec<u8>, local: Local) {
    access(out, local, ILOAD, ILOAD_0);
}

fn store(out: &mut Vec<u8>, local: Local) {
    access(out, local, ISTORE, ISTORE_0);
}

/// Writes the shortest form of a load or store, given the first opcodes of its two families.
fn access(out: &mut Vec<u8>, Local { slot, kind }: Local, general: u8, short: u8) {
    match slot {
        ..4 => out.push(short + 4 * kind as u8 + slot as u8),
        4..256 => out.extend_from_slice(&[general + kind as u8, slot as u8]),
        _ => out.extend_from_slice(&[WIDE, general + kind as u8, (slot >> 8) as u8, slot as u8]),
    }
}
