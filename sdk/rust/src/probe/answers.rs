//! Writes the flat list that `handle` returns.

use super::{Object, Payload};

pub(super) const PAYLOAD: u64 = 0;
pub(super) const SPLIT: u64 = 1;
pub(super) const STATE: u64 = 2;
pub(super) const OPEN: u64 = 3;
pub(super) const CLOSE: u64 = 4;

pub(super) const FOUND_OPEN: u8 = 1;
pub(super) const LEASE: u8 = 2;

/// The host keeps no more of a text.
const MAX_TEXT_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Answers {
    pub words: Vec<u64>,
    pub text: String,
    /// The index of the event being handled.
    pub event: u32,
}

impl Answers {
    pub fn push(&mut self, kind: u64, flags: u8, name: &str, object: Option<Object>) {
        self.push_words(kind, flags, name, object, [0; 4]);
    }

    #[inline]
    pub fn push_payload(&mut self, name: &str, payload: &Payload, start: u64) {
        let rest = [start, payload.bytes, self.text(payload.kind), self.text(&payload.detail)];
        self.push_words(PAYLOAD, payload.failed.into(), name, payload.object, rest);
    }

    #[inline]
    fn push_words(&mut self, kind: u64, flags: u8, name: &str, object: Option<Object>, rest: [u64; 4]) {
        let head = kind | u64::from(flags) << 8 | u64::from(self.event) << 32;
        let (name, object) = (self.text(name), object.map_or(0, |object| object.0.get()));
        self.words.extend_from_slice(&[head, name, object, rest[0], rest[1], rest[2], rest[3]]);
    }

    #[inline]
    fn text(&mut self, text: &str) -> u64 {
        if text.is_empty() {
            return 0;
        }
        let (offset, text) = (self.text.len(), &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
        self.text.push_str(text);
        (offset as u64) << 32 | text.len() as u64
    }
}
