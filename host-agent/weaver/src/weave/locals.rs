//! Where woven code keeps its values.
//!
//! New locals go after the method's own, so no instruction is renumbered. An argument that is wanted later is
//! copied there only if the method overwrites it or a frame forgets it.

use super::original::Original;
use crate::error::count;
use crate::read::descriptor::Kind;
use crate::read::frames::{Frame, Item, slot_count, with_slots};
use crate::read::instruction::Instruction;
use crate::{Advice, Malformed, Skip, Value};

#[derive(Clone, Copy)]
pub struct Local {
    pub slot: usize,
    pub kind: Kind,
}

/// A value that stays readable from the entry to every exit.
struct Kept {
    value: Value,
    local: Local,
    copied_from: Option<Local>,
}

pub struct Locals {
    /// In the order of their slots.
    kept: Vec<Kept>,
    first_new: usize,
    /// The first slot that nothing uses.
    pub end: usize,
}

impl Locals {
    pub fn plan(original: &Original, advice: &Advice) -> Result<Self, Skip> {
        let first_new = original.code.max_locals;
        let mut locals = Self { kept: Vec::new(), first_new, end: first_new };
        for token in advice.enter.iter().filter_map(|call| call.token).map(Value::Token) {
            if locals.get(token).is_none() {
                locals.add(token, Kind::Long, None);
            }
        }
        // A handler for the code before `super(...)` verifies only if its frame holds the uninitialised `this`.
        let for_handler = (original.must_call_super && !advice.on_throw.is_empty()).then_some(Value::This);
        advice.late_values().chain(for_handler).for_each(|value| locals.keep_argument(original, value));
        count(locals.end, "local variables")?;
        locals.kept.sort_unstable_by_key(|kept| kept.local.slot);
        Ok(locals)
    }

    fn keep_argument(&mut self, original: &Original, value: Value) {
        match argument(original, value) {
            Some(_) if self.get(value).is_some() => {}
            Some(local) if survives(original, local) => {
                self.kept.push(Kept { value, local, copied_from: None })
            }
            Some(local) => self.add(value, local.kind, Some(local)),
            None => {}
        }
    }

    fn add(&mut self, value: Value, kind: Kind, copied_from: Option<Local>) {
        self.kept.push(Kept { value, local: Local { slot: self.end, kind }, copied_from });
        self.end += kind.slots();
    }

    pub fn get(&self, value: Value) -> Option<Local> {
        self.kept.iter().find(|kept| kept.value == value).map(|kept| kept.local)
    }

    /// The copies to make at entry, from and to.
    pub fn copies(&self) -> impl Iterator<Item = (Local, Local)> {
        self.kept.iter().filter_map(|kept| Some((kept.copied_from?, kept.local)))
    }

    /// Writes to `items` the locals of one of the method's own frames, with the new ones added.
    pub fn extend_frame(&self, frame: Frame, items: &mut Vec<Item>) -> Result<(), Malformed> {
        let used = slot_count(frame.locals);
        if used > self.first_new {
            return Err(Malformed("a stack map frame has more locals than its method"));
        }
        items.extend_from_slice(frame.locals);
        self.describe(self.first_new, used, frame.is_before_super(), items);
        Ok(())
    }

    /// Writes to `items` the locals of a frame in woven code, which knows of kept values only.
    pub fn woven_frame(&self, before_super: bool, items: &mut Vec<Item>) {
        self.describe(0, 0, before_super, items);
    }

    fn describe(&self, from_slot: usize, mut used: usize, before_super: bool, items: &mut Vec<Item>) {
        for Kept { value, local, .. } in self.kept.iter().filter(|kept| kept.local.slot >= from_slot) {
            items.resize(items.len() + local.slot - used, Item::Top);
            let uninitialized = before_super && *value == Value::This;
            items.push(Item::of(
                local.kind,
                if uninitialized { Item::UninitializedThis } else { Item::AnyObject },
            ));
            used = local.slot + local.kind.slots();
        }
    }
}

/// Where the receiver or a parameter arrives.
pub fn argument(original: &Original, value: Value) -> Option<Local> {
    match value {
        Value::This if !original.is_static => Some(Local { slot: 0, kind: Kind::Reference }),
        Value::Parameter(number) => {
            let kind = original.parameters.get(usize::from(number))?.kind();
            let earlier = &original.arguments[..usize::from(number) + usize::from(!original.is_static)];
            Some(Local { slot: slot_count(earlier), kind })
        }
        _ => None,
    }
}

/// Whether an argument keeps its value, and the verifier knows its kind, all through the method.
fn survives(original: &Original, Local { slot, kind }: Local) -> bool {
    let mut writes = original.instructions.iter().filter_map(Instruction::written_locals);
    let is_known = |frame: Frame| match with_slots(frame.locals).find(|(at, _)| *at >= slot) {
        Some((at, _)) if at != slot => false,
        Some((_, item)) if slot == 0 && frame.is_before_super() => item == Item::UninitializedThis,
        Some((_, Item::Object(_) | Item::Parameter(_))) => kind == Kind::Reference,
        Some((_, item)) => item == Item::of(kind, Item::AnyObject),
        None => false,
    };
    !writes.any(|written| written.start < slot + kind.slots() && slot < written.end)
        && original.frames.iter().all(is_known)
}
