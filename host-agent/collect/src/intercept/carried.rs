//! The values of a call that has more than the widest hook has slots for. Woven code sends the rest ahead, a
//! hookful at a time, and they wait here. A virtual thread cannot change carriers between those hooks.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use sandweft_jvm::objects::{Object, Objects};
use sandweft_jvm::{Global, HookEnv, HookRef, HookThread, JObject};

use super::{Passed, SITES, hit};
use crate::calls;

/// In the place of a [`super::Point`]: the first hookful that is sent ahead, and any later one.
pub(super) const FIRST: i32 = 3;
pub(super) const LATER: i32 = 4;

struct Carried {
    site: u32,
    references: Vec<Option<Global<JObject<'static>>>>,
    primitives: Vec<i64>,
}

thread_local! {
    /// It is left full only if the stack overflows between the hooks. A thread that is ending cannot free it.
    static CARRIED: Cell<Option<ManuallyDrop<Box<Carried>>>> = const { Cell::new(None) };
}

/// [`hit`] for the widest hook, whose own values come before those that were sent ahead.
pub(crate) fn hit_wide<'call>(
    env: HookEnv<'call>,
    thread: HookThread<'call>,
    site: u32,
    point: i32,
    token: u64,
    passed: Passed<'_, 'call>,
) -> u64 {
    let Passed { references, primitives, .. } = passed;
    let carried = CARRIED.take().map(ManuallyDrop::into_inner).filter(|carried| carried.site == site);
    if carried.is_none() && point < FIRST {
        return hit(env, thread, site, point, token, passed);
    }
    let binding = SITES.get(site as usize).filter(|_| !calls::is_suppressed());
    let Some(vm) = binding.and_then(|binding| Some(binding.load().as_ref()?.vm)) else { return 0 };
    let objects = Objects::in_hook(vm, env);
    let empty = || Box::new(Carried { site, references: Vec::new(), primitives: Vec::new() });
    let mut carried = carried.filter(|_| point != FIRST).unwrap_or_else(empty);
    if point >= FIRST {
        carried.references.extend(references.iter().map(|reference| objects.keep(reference.object()?).ok()));
        carried.primitives.extend(primitives);
        CARRIED.set(Some(ManuallyDrop::new(carried)));
        return 0;
    }
    let adopted = carried.references.iter().map(|kept| kept.as_ref().and_then(|kept| objects.adopt(kept)));
    let adopted = adopted.map(|object| object.map_or(HookRef::NULL, Object::hook_ref));
    let references: Vec<_> = references.iter().copied().chain(adopted).collect();
    let primitives = &[primitives, &carried.primitives].concat();
    hit(env, thread, site, point, token, Passed { references: &references, primitives, text: None })
}
