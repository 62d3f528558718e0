//! Reads the flat list of events, follows each thread's calls, and runs the handlers.

use std::num::NonZeroU64;

use foldhash::HashMap;

use super::answers::Answers;
use super::call::Frame;
use super::objects::Objects;
use super::{Call, Object, Probe, Value};

pub(super) const ENTERED: u8 = 0;
pub(super) const RETURNED: u8 = 1;
pub(super) const THREW: u8 = 2;
pub(super) const ABANDONED: u8 = 3;
pub(super) const GAP: u8 = 4;
pub(super) const COLLECTED: u8 = 5;
pub(super) const NESTED: u8 = 6;

/// A probe, with all that the SDK remembers for it.
pub struct Runtime<P> {
    /// The probe itself.
    pub probe: P,
    objects: Objects,
    /// Each thread's open calls.
    threads: HashMap<u64, Vec<Frame>>,
    /// Those of the thread that had the last event are here instead: it nearly always has the next.
    current: (u64, Vec<Frame>),
}

impl<P: Probe> Runtime<P> {
    /// Starts with no call open.
    pub fn new(probe: P) -> Self {
        Self { probe, objects: Objects::default(), threads: HashMap::default(), current: (0, Vec::new()) }
    }

    /// From the words and text of events to those of their answers.
    pub fn handle(&mut self, mut words: &[u64], text: &str) -> (Vec<u64>, String) {
        let mut answers = Answers {
            words: Vec::with_capacity(words.len()),
            text: String::with_capacity(text.len()),
            event: 0,
        };
        let mut values = Vec::new();
        while let Some((&[head, subject, number], rest)) = words.split_first_chunk() {
            let captured;
            (captured, words) = rest.split_at(2 * usize::from((head >> 32) as u16));
            values.clear();
            for &[first, second] in captured.as_chunks().0 {
                let value = Value::decode(first, second, text);
                if let Value::Object(object, Some(name)) = value {
                    self.objects.entry(object).name = Some(self.probe.object_name(name).into());
                }
                values.push(value);
            }
            match head as u8 {
                kind @ (ENTERED..=ABANDONED | NESTED) => {
                    self.step(kind, (head >> 16) as u16, subject, number, &values, &mut answers);
                }
                GAP => self.probe.gap(number),
                COLLECTED => {
                    NonZeroU64::new(subject).into_iter().for_each(|id| drop(self.objects.forget(Object(id))))
                }
                _ => {}
            }
            answers.event += 1;
        }
        (answers.words, answers.text)
    }

    fn step(
        &mut self,
        kind: u8,
        interception: u16,
        thread: u64,
        nanos: u64,
        values: &[Value],
        answers: &mut Answers,
    ) {
        if self.current.0 != thread {
            self.switch_to(thread);
        }
        let frames = &mut self.current.1;
        if kind == ENTERED {
            frames.push(Frame { entered: nanos, ..Frame::default() });
        }
        let mut call =
            Call { frames, objects: &mut self.objects, answers, thread, nanos, threw: kind == THREW };
        match kind {
            ENTERED => return self.probe.entered(interception, &mut call, values),
            NESTED => return self.probe.nested(interception, &mut call, values),
            RETURNED | THREW => self.probe.exited(interception, &mut call, values),
            _ => {}
        }
        call.finish();
        frames.truncate(frames.len() - 1);
    }

    fn switch_to(&mut self, thread: u64) {
        let (last, frames) = &mut self.current;
        if !frames.is_empty() {
            // A hundred thousand virtual threads may each be in one call.
            self.threads.insert(*last, std::mem::replace(frames, Vec::with_capacity(1)));
        }
        if let Some(open) = self.threads.remove(&thread) {
            *frames = open;
        }
        *last = thread;
    }
}
