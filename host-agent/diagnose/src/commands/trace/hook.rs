//! The hook that `trace` weaves around each call that a method makes.
#![allow(unsafe_code, reason = "the JVM finds natives by their unmangled names")]

use sandweft_collect::{clock, hooks};
use sandweft_jvm::{HookEnv, HookRef, contain};
use sandweft_weaver::{Call, Hook, Value};

use super::slots::Token;
use super::tree::Place;

/// A long call is charged as it goes, not only if it ever ends.
const CHARGE_EVERY: u64 = 1024;
const AFTER: i32 = -1;
const BEFORE_HIDDEN: i32 = -2;

fn call(token: u8, event: i32) -> Call {
    let hook = Hook { class: hooks::CLASS, name: "callSite" };
    Call { hook, arguments: vec![Value::Token(token), Value::Int(event)], token: None }
}

/// With `None`, before a call that is not shown.
pub fn before(token: u8, place: Option<Place>) -> Call {
    call(token, place.map_or(BEFORE_HIDDEN, |place| place as i32))
}

pub fn after(token: u8) -> Call {
    call(token, AFTER)
}

#[unsafe(no_mangle)]
extern "system" fn Java_java_lang_SandweftHooks_atCallSite(_: HookEnv, _: HookRef, token: u64, event: i32) {
    let (token, now) = (Token::from_bits(token), clock::ticks());
    contain(|| {
        token.with(|running| {
            match event {
                AFTER => running.tree.after_call(token.frame.into(), now),
                _ => running.tree.before_call(token.frame.into(), Place::try_from(event).ok(), now),
            }
            running.hooks += 1;
            if running.hooks == CHARGE_EVERY {
                running.outlet.charge_hooks(std::mem::take(&mut running.hooks), now);
            }
        })
    });
}
