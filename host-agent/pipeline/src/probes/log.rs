//! Events as application threads write them: one list of words, with text as the JVM had it.
//!
//! An event is a head, its thread and its time, and then its values. A value starts with a word that has
//! its tag in the low byte. Nothing is decoded until it is off the application's threads.

use std::sync::Arc;

use sandweft_model::probe::wire::{Captured, EventKind, Flat};
use smallvec::SmallVec;

use crate::stacks::Stack;

const HEADER_WORDS: usize = 3;
const HAS_STACK: u64 = 1 << 7;

const NULL: u8 = 0;
const BOOL: u8 = 1;
const INT: u8 = 2;
const FLOAT: u8 = 3;
const OBJECT: u8 = 4;
/// These two are followed by a text.
const NAMED_OBJECT: u8 = 5;
const THREAD_NAME: u8 = 6;

/// Also the tag of a text, whose first word has its length in bytes.
#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8 = 7,
    Latin1,
    Utf16,
}

/// Where a hook ran.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub interception: u8,
    pub thread: u64,
    /// How many of this probe's calls are open around it.
    pub depth: u16,
    pub ticks: u64,
}

/// The values of one event. Most fit on the stack.
#[derive(Default)]
pub struct Values(SmallVec<[u64; 64]>);

impl Values {
    #[inline(always)]
    pub fn push(&mut self, value: Captured) {
        match value {
            Captured::Null => self.push_tag(NULL, 0),
            Captured::Bool(flag) => self.push_tag(BOOL, flag.into()),
            Captured::Int(number) => self.push_number(INT, number as u64),
            Captured::Float(number) => self.push_number(FLOAT, number.to_bits()),
            Captured::Text(text) => self.push_text(text),
            Captured::Object { id, name: None } => self.push_tag(OBJECT, id),
            Captured::Object { id, name: Some(name) } => {
                self.push_tag(NAMED_OBJECT, id);
                self.push_text(name);
            }
        }
    }

    /// Adds a text of so many bytes, for the caller to fill in.
    #[inline(always)]
    pub fn room_for_text(&mut self, encoding: Encoding, bytes: usize) -> &mut [u64] {
        self.push_tag(encoding as u8, bytes as u64);
        let start = self.0.len();
        self.0.extend(std::iter::repeat_n(0, bytes.div_ceil(8)));
        &mut self.0[start..]
    }

    /// For a thread's outermost entry. It is not one of the values that the probe gets.
    pub fn name_thread(&mut self, name: &str) {
        self.push_tag(THREAD_NAME, 0);
        self.push_text(name);
    }

    fn push_text(&mut self, text: &str) {
        let room = self.room_for_text(Encoding::Utf8, text.len());
        bytemuck::cast_slice_mut(room)[..text.len()].copy_from_slice(text.as_bytes());
    }

    #[inline(always)]
    fn push_number(&mut self, tag: u8, bits: u64) {
        self.push_tag(tag, 0);
        self.0.push(bits);
    }

    #[inline(always)]
    fn push_tag(&mut self, tag: u8, rest: u64) {
        self.0.push(u64::from(tag) | rest << 8);
    }
}

/// Each thread's events are in their order.
#[derive(Default)]
pub struct Log {
    pub(super) words: Vec<u64>,
    /// Each with the number of calls that it stands for.
    pub stacks: Vec<(Stack, u32)>,
}

impl Log {
    #[inline(always)]
    pub fn push(&mut self, kind: EventKind, at: Point, values: &Values) {
        self.push_words(kind as u64, at, &values.0);
    }

    #[cold]
    pub fn push_with_stack(&mut self, kind: EventKind, at: Point, values: &Values, stack: (Stack, u32)) {
        self.push_words(kind as u64 | HAS_STACK, at, &values.0);
        self.stacks.push(stack);
    }

    /// Whole calls were dropped here. With thread 0, it is not known on which threads.
    #[cold]
    pub fn push_gap(&mut self, thread: u64, ticks: u64, calls: u64) {
        self.push_words(EventKind::Gap as u64, Point { interception: 0, thread, depth: 0, ticks }, &[calls]);
    }

    #[inline(always)]
    fn push_words(&mut self, kind: u64, at: Point, rest: &[u64]) {
        let place = u64::from(at.interception) << 8 | u64::from(at.depth) << 16;
        self.words.extend_from_slice(&[kind | place | (rest.len() as u64) << 32, at.thread, at.ticks]);
        match *rest {
            [] => {}
            [only] => self.words.push(only),
            _ => self.words.extend_from_slice(rest),
        }
    }

    /// Stacks are left out: they are bounded by their rate.
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words)
    }

    /// The bytes that it can hold without growing.
    #[inline]
    pub fn room(&self) -> usize {
        self.words.capacity() * size_of::<u64>()
    }
}

/// One event of a log.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a>(pub &'a [u64]);

impl<'a> Entry<'a> {
    #[inline]
    pub fn at(words: &'a [u64], start: usize) -> Self {
        Self(&words[start..][..HEADER_WORDS + (words[start] >> 32) as usize])
    }

    #[inline]
    pub fn kind(self) -> EventKind {
        EventKind::ALL[(self.0[0] & (HAS_STACK - 1)) as usize]
    }

    #[inline]
    pub fn has_stack(self) -> bool {
        self.0[0] & HAS_STACK != 0
    }

    #[inline]
    pub fn point(self) -> Point {
        let head = self.0[0];
        Point {
            interception: (head >> 8) as u8,
            depth: (head >> 16) as u16,
            thread: self.0[1],
            ticks: self.0[2],
        }
    }

    pub fn dropped_calls(self) -> u64 {
        self.0[HEADER_WORDS]
    }

    /// Adds its values to the event at `event` in `flat`, and gives the thread's name if it has one.
    #[inline(always)]
    pub fn copy_values(self, flat: &mut Flat, event: usize, decoder: &mut Decoder) -> Option<Arc<str>> {
        let (mut words, mut thread_name) = (&self.0[HEADER_WORDS..], None);
        while let Some(&first) = words.first() {
            let (tag, rest) = (first as u8, first >> 8);
            if tag <= THREAD_NAME {
                words = &words[1..];
            }
            let mut number = || words.split_off_first().copied().unwrap_or_default();
            match tag {
                NULL => flat.push_value(event, Captured::Null),
                BOOL => flat.push_value(event, Captured::Bool(rest != 0)),
                INT => flat.push_value(event, Captured::Int(number() as i64)),
                FLOAT => flat.push_value(event, Captured::Float(f64::from_bits(number()))),
                OBJECT => flat.push_value(event, Captured::Object { id: rest, name: None }),
                NAMED_OBJECT => flat
                    .push_value(event, Captured::Object { id: rest, name: Some(decoder.take(&mut words)) }),
                THREAD_NAME => thread_name = Some(decoder.take(&mut words).into()),
                _ => flat.push_value(event, Captured::Text(decoder.take(&mut words))),
            }
        }
        thread_name
    }
}

#[derive(Default)]
pub(super) struct Decoder {
    narrowed: Vec<u8>,
    decoded: String,
}

impl Decoder {
    /// Takes a text off the front. Nearly all are ASCII, which needs no decoding.
    fn take<'a, 'words: 'a>(&'a mut self, words: &mut &'words [u64]) -> &'a str {
        let (tag, length) = (words[0] as u8, (words[0] >> 8) as usize);
        let text;
        (text, *words) = words[1..].split_at(length.div_ceil(8));
        let mut bytes = &bytemuck::cast_slice::<_, u8>(text)[..length];
        if tag == Encoding::Utf16 as u8 {
            let units = bytemuck::cast_slice::<_, u16>(bytes);
            if units.iter().fold(0, |bits, unit| bits | unit) >= 0x80 {
                self.decoded = String::from_utf16_lossy(units);
                return &self.decoded;
            }
            self.narrowed.clear();
            self.narrowed.extend(units.iter().map(|&unit| unit as u8));
            bytes = &self.narrowed;
        } else if tag == Encoding::Latin1 as u8 && !bytes.is_ascii() {
            self.decoded = bytes.iter().copied().map(char::from).collect();
            return &self.decoded;
        }
        str::from_utf8(bytes).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_text_in_any_encoding_come_out_as_they_went_in() {
        let plain = [
            Captured::Null,
            Captured::Bool(true),
            Captured::Int(-7),
            Captured::Float(0.5),
            Captured::Text("€ 12345"),
            Captured::Text(""),
            Captured::Object { id: 9, name: None },
            Captured::Object { id: 9, name: Some("db") },
        ];
        let (mut values, mut log) = (Values::default(), Log::default());
        values.name_thread("main");
        plain.into_iter().for_each(|value| values.push(value));
        let wide = |text: &str| text.encode_utf16().flat_map(u16::to_ne_bytes).collect::<Vec<_>>();
        let raw = [
            (Encoding::Latin1, b"\xc3\xa9".to_vec(), "Ã©"),
            (Encoding::Latin1, b"plain words".to_vec(), "plain words"),
            (Encoding::Utf16, wide("tea"), "tea"),
            (Encoding::Utf16, wide("茶🍵"), "茶🍵"),
        ];
        for (encoding, bytes, _) in &raw {
            bytemuck::cast_slice_mut(values.room_for_text(*encoding, bytes.len()))[..bytes.len()]
                .copy_from_slice(bytes);
        }
        log.push(EventKind::Entered, Point { interception: 0, thread: 1, depth: 0, ticks: 2 }, &values);

        let (mut copied, mut direct) = (Flat::default(), Flat::default());
        let event = copied.push_event(EventKind::Entered, 0, 1, 2);
        let name = Entry::at(&log.words, 0).copy_values(&mut copied, event, &mut Decoder::default());
        direct.push_event(EventKind::Entered, 0, 1, 2);
        for value in plain.into_iter().chain(raw.iter().map(|(.., text)| Captured::Text(text))) {
            direct.push_value(event, value);
        }
        assert_eq!((copied, name.as_deref()), (direct, Some("main")));
    }
}
