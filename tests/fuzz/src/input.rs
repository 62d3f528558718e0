//! Declares a target, and stretches its inputs on request.

use std::borrow::Cow;
use std::sync::LazyLock;

/// `target!(|bytes| ...)`, or `target!(|text: &str| ...)`.
#[macro_export]
macro_rules! target {
    (|$text:ident: &str| $check:block) => {
        $crate::target!(|bytes| {
            let $text = &*String::from_utf8_lossy(bytes);
            $check
        });
    };
    (|$bytes:ident| $check:block) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| {
            let $bytes = &*$crate::input::stretched(input);
            $check
        });
    };
}

/// With `STRETCH=BYTES`, a part of the input is repeated up to that size. Mutation alone seldom makes a
/// long input, so it would meet neither a limit nor work that grows with the square of the length.
pub fn stretched(input: &[u8]) -> Cow<'_, [u8]> {
    static SIZE: LazyLock<Option<usize>> = LazyLock::new(|| std::env::var("STRETCH").ok()?.parse().ok());
    let Some(size) = SIZE.filter(|_| !input.is_empty()) else { return input.into() };
    // The input alone decides, so that a finding can be run again.
    let seed = input.iter().fold(0, |seed: u64, &byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
    let mut random = fastrand::Rng::with_seed(seed);
    let (before, rest) = input.split_at(random.usize(..input.len()));
    let longest = rest.len().min(1 << random.u32(..7));
    let (part, after) = rest.split_at(random.usize(1..=longest));
    // A `0` in the part counts up, for what is slow only with many different names.
    let (counter, mut long) = (part.iter().position(|&byte| byte == b'0'), before.to_vec());
    for number in 0.. {
        match counter {
            Some(at) => long.extend([&part[..at], number.to_string().as_bytes(), &part[at + 1..]].concat()),
            None => long.extend(part),
        }
        if long.len() + after.len() + part.len() + 8 > size {
            break;
        }
    }
    long.extend(after);
    long.into()
}
