//! The performance counters that `jstat` shows. Reading one calls nothing, so it can be done in a pause.

use std::ffi::CStr;

use super::layout::Layout;
use super::peek;
use crate::{Result, Vm};

// Offsets in version 2 of the format, which all supported releases use.
const FIRST_ENTRY: usize = 24;
const ENTRY_COUNT: usize = 28;
const ENTRY_NAME: usize = 4;
const ENTRY_VECTOR_LENGTH: usize = 8;
const ENTRY_TYPE: usize = 12;
const ENTRY_DATA: usize = 16;

/// The JVM keeps their memory until it is past its last pause.
pub struct Counters(Vec<(String, Counter)>);

#[derive(Clone, Copy)]
pub struct Counter {
    address: usize,
    /// None for a number.
    text_bytes: Option<usize>,
}

impl Counters {
    /// There are none under `-XX:-UsePerfData`.
    pub fn starting_with(vm: Vm, prefix: &str) -> Result<Self> {
        let mut found = Vec::new();
        // SAFETY: the header says how many entries follow, and each entry how long it is. Those of
        // the JVM itself are complete before an agent can run.
        unsafe {
            let header = peek::<usize>(Layout::of(vm)?.field(&["PerfMemory"], "_prologue")?);
            if header == 0 {
                return Ok(Self(found));
            }
            let int = |at: usize| peek::<u32>(at) as usize;
            let mut entry = header + int(header + FIRST_ENTRY);
            for _ in 0..int(header + ENTRY_COUNT) {
                let name = CStr::from_ptr((entry + int(entry + ENTRY_NAME)) as *const _).to_string_lossy();
                if name.starts_with(prefix) {
                    let text_bytes =
                        (peek::<u8>(entry + ENTRY_TYPE) == b'B').then(|| int(entry + ENTRY_VECTOR_LENGTH));
                    found.push((
                        name.into_owned(),
                        Counter { address: entry + int(entry + ENTRY_DATA), text_bytes },
                    ));
                }
                entry += int(entry);
            }
        }
        Ok(Self(found))
    }

    pub fn get(&self, name: &str) -> Option<Counter> {
        self.matching(|found| found == name).next()
    }

    pub fn matching(&self, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Counter> {
        self.0.iter().filter(move |(name, _)| wanted(name)).map(|&(_, counter)| counter)
    }
}

impl Counter {
    /// Zero for a text.
    pub fn number(self) -> i64 {
        // SAFETY: a counter that is not a text is an aligned `long`.
        if self.text_bytes.is_some() { 0 } else { unsafe { peek(self.address) } }
    }

    /// Empty for a number.
    pub fn text(self) -> String {
        // SAFETY: the entry has that many bytes.
        let bytes =
            (0..self.text_bytes.unwrap_or(0)).map(|index| unsafe { peek::<u8>(self.address + index) });
        bytes.take_while(|&byte| byte != 0).map(char::from).collect()
    }
}
