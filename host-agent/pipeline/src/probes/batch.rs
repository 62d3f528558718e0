//! The batches that a probe gets, with what the agent keeps of each event.

use std::sync::Arc;

use sandweft_model::probe::wire::{EventKind, Flat};

use crate::stacks::Stack;

/// A batch is closed at either size, which keeps it in the CPU's cache.
const BATCH_BYTES: usize = 128 << 10;
const BATCH_EVENTS: usize = 2048;

/// What the agent knows of an event, whatever the probe says of it.
pub(super) struct Fact {
    pub kind: EventKind,
    /// How many calls were open around it.
    pub level: u16,
    /// The thread, or the object that was collected.
    pub subject: u64,
    pub nanos: u64,
    pub extra: Option<Box<Extra>>,
}

/// What few events have, and no probe sees.
pub(super) struct Extra {
    /// With the number of calls that it stands for.
    pub stack: Option<(Stack, u32)>,
    pub thread_name: Option<Arc<str>>,
}

#[derive(Default)]
pub struct EventBatch {
    pub events: Flat,
    pub(super) facts: Vec<Fact>,
}

impl EventBatch {
    pub fn event_count(&self) -> usize {
        self.facts.len()
    }

    /// The calls that end in it.
    pub fn call_count(&self) -> u64 {
        self.facts.iter().filter(|fact| fact.kind.is_exit()).count() as u64
    }
}

pub(super) struct Batches {
    closed: Vec<EventBatch>,
    last: EventBatch,
    /// About how many events are still to come.
    expected: usize,
}

impl Batches {
    pub fn expecting(events: usize) -> Self {
        let mut batches = Self { closed: Vec::new(), last: EventBatch::default(), expected: events };
        batches.close_last();
        batches
    }

    /// Adds an event, and returns where it starts in [`Self::events`].
    #[inline(always)]
    pub fn push(
        &mut self,
        kind: EventKind,
        level: usize,
        subject: u64,
        nanos: u64,
        interception: u8,
    ) -> usize {
        if self.last.facts.len() >= BATCH_EVENTS || self.last.events.bytes() >= BATCH_BYTES {
            self.close_last();
        }
        self.last.facts.push(Fact { kind, level: level as u16, subject, nanos, extra: None });
        let number = if matches!(kind, EventKind::Gap | EventKind::Collected) { 0 } else { nanos };
        self.last.events.push_event(kind, interception.into(), subject, number)
    }

    pub fn push_gap(&mut self, thread: u64, nanos: u64, calls: u64) {
        let event = self.push(EventKind::Gap, 0, thread, nanos, 0);
        self.last.events.words[event + 2] = calls;
    }

    /// The list that has the event that was added last.
    #[inline(always)]
    pub fn events(&mut self) -> &mut Flat {
        &mut self.last.events
    }

    /// For the event that was added last.
    #[cold]
    pub fn add_extra(&mut self, extra: Extra) {
        self.last.facts.last_mut().expect("an event was added").extra = Some(Box::new(extra));
    }

    pub fn finish(mut self) -> Vec<EventBatch> {
        self.expected = 0;
        self.close_last();
        self.closed
    }

    #[cold]
    fn close_last(&mut self) {
        self.expected = self.expected.saturating_sub(self.last.facts.len());
        let count = self.expected.min(BATCH_EVENTS);
        let events = Flat { words: Vec::with_capacity(6 * count), text: String::with_capacity(24 * count) };
        let last = std::mem::replace(&mut self.last, EventBatch { events, facts: Vec::with_capacity(count) });
        self.closed.extend(Some(last).filter(|last| !last.facts.is_empty()));
    }
}
