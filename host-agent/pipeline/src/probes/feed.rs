//! From captured calls to the batches that a probe gets: entries paired with exits, in the order of time.

use std::mem;
use std::sync::Arc;

use foldhash::HashMap;
use sandweft_model::probe::wire::{Captured, EventKind, Flat};

use crate::stacks::Stack;

/// Past this many open calls, over all threads, new ones are dropped.
const MAX_OPEN_CALLS: usize = 200_000;
/// A batch is closed at this size, which keeps it in the CPU's cache.
const BATCH_BYTES: usize = 128 << 10;

/// Where a hook ran.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub interception: u16,
    pub thread: u64,
    pub depth: u16,
    pub nanos: u64,
}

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
    fn with_as_much_room(&self) -> Self {
        let room = |used: usize| used + used / 8;
        let (words, text) = (
            Vec::with_capacity(room(self.events.words.len())),
            String::with_capacity(room(self.events.text.len())),
        );
        Self { events: Flat { words, text }, facts: Vec::with_capacity(room(self.facts.len())) }
    }

    pub fn event_count(&self) -> usize {
        self.facts.len()
    }

    /// The calls that end in it.
    pub fn call_count(&self) -> u64 {
        self.facts.iter().filter(|fact| fact.kind.is_exit()).count() as u64
    }
}

struct OpenCall {
    interception: u16,
    depth: u16,
    thread_name: Option<Arc<str>>,
}

/// Events that are not yet in a batch, as they arrived.
#[derive(Default)]
struct Staged {
    events: Flat,
    /// With where each starts in `events`.
    facts: Vec<(Fact, usize)>,
}

impl Staged {
    fn push(&mut self, fact: Fact, interception: u16, number: u64, values: &[Captured]) {
        let start = self.events.push_event(fact.kind, interception, fact.subject, number, values);
        self.facts.push((fact, start));
    }

    /// Ends the innermost of a thread's open calls.
    fn exit(
        &mut self,
        open: &mut Vec<OpenCall>,
        kind: EventKind,
        at: Point,
        values: &[Captured],
        stack: Option<(Stack, u32)>,
    ) {
        let Some(OpenCall { interception, thread_name, .. }) = open.pop() else { return };
        let extra =
            (stack.is_some() || thread_name.is_some()).then(|| Box::new(Extra { stack, thread_name }));
        let fact = Fact { kind, level: open.len() as u16, subject: at.thread, nanos: at.nanos, extra };
        self.push(fact, interception, at.nanos, values);
    }

    /// Ends the calls at or below `depth`, whose exits cannot come any more, and counts them.
    fn abandon(&mut self, open: &mut Vec<OpenCall>, depth: u32, at: Point) -> usize {
        let before = open.len();
        while open.last().is_some_and(|call| u32::from(call.depth) >= depth) {
            self.exit(open, EventKind::Abandoned, at, &[], None);
        }
        before - open.len()
    }
}

#[derive(Default)]
pub struct Feed {
    open: HashMap<u64, Vec<OpenCall>>,
    open_calls: usize,
    staged: Staged,
    /// Empty, with the room that the last cut needed.
    spare: Staged,
    /// A collection has no time, so it waits for one more cut, by when all uses of its object have come.
    collected: [Vec<u64>; 2],
    dropped_calls: u64,
}

impl Feed {
    pub fn enter(&mut self, at: Point, thread_name: Option<&str>, values: &[Captured]) {
        let open = self.open.entry(at.thread).or_default();
        self.open_calls -= self.staged.abandon(open, at.depth.into(), at);
        if self.open_calls >= MAX_OPEN_CALLS {
            self.dropped_calls += 1;
            return;
        }
        let (kind, level) = (EventKind::Entered, open.len() as u16);
        let fact = Fact { kind, level, subject: at.thread, nanos: at.nanos, extra: None };
        self.staged.push(fact, at.interception, at.nanos, values);
        // Only a thread's outermost entry carries its name.
        let thread_name = thread_name.map(Arc::from).or_else(|| open.last()?.thread_name.clone());
        open.push(OpenCall { interception: at.interception, depth: at.depth, thread_name });
        self.open_calls += 1;
    }

    pub fn exit(&mut self, at: Point, threw: bool, values: &[Captured], stack: Option<(Stack, u32)>) {
        let Some(open) = self.open.get_mut(&at.thread) else { return };
        self.open_calls -= self.staged.abandon(open, u32::from(at.depth) + 1, at);
        if open.last().is_some_and(|call| (call.depth, call.interception) == (at.depth, at.interception)) {
            self.staged.exit(
                open,
                if threw { EventKind::Threw } else { EventKind::Returned },
                at,
                values,
                stack,
            );
            self.open_calls -= 1;
        }
    }

    pub fn gap(&mut self, thread: u64, calls: u64) {
        self.staged.push(
            Fact { kind: EventKind::Gap, level: 0, subject: thread, nanos: 0, extra: None },
            0,
            calls,
            &[],
        );
    }

    pub fn collected(&mut self, object: u64) {
        self.collected[1].push(object);
    }

    /// Batches the events before `until`, which is a time before the rings were read. Whatever happened before
    /// such an event, on any thread, is then here too, and can be put first.
    pub fn cut(&mut self, until: u64) -> Vec<EventBatch> {
        let mut staged = mem::replace(&mut self.staged, mem::take(&mut self.spare));
        for object in mem::take(&mut self.collected[0]) {
            let nanos = until - 1;
            staged.push(
                Fact { kind: EventKind::Collected, level: 0, subject: object, nanos, extra: None },
                0,
                0,
                &[],
            );
        }
        self.collected.swap(0, 1);
        self.open.retain(|_, calls| !calls.is_empty());

        // A thread's own order is certain, where its clock readings may be a few nanoseconds off.
        let mut latest = HashMap::default();
        let calls = staged.facts.chunk_by_mut(|a, b| a.0.subject == b.0.subject);
        for run in calls {
            let latest = latest.entry(run[0].0.subject).or_insert(0);
            for (fact, _) in run.iter_mut().filter(|(fact, _)| fact.kind != EventKind::Collected) {
                fact.nanos = fact.nanos.max(*latest);
                *latest = fact.nanos;
            }
        }
        staged.facts.sort_by_key(|(fact, _)| fact.nanos);

        let (mut batches, count) = (Vec::<EventBatch>::new(), staged.facts.len());
        for (fact, start) in staged.facts.drain(..) {
            if fact.nanos >= until {
                let start = self.staged.events.copy_event(&staged.events, start);
                self.staged.facts.push((fact, start));
                continue;
            }
            if batches.last().is_none_or(|batch| batch.events.bytes() >= BATCH_BYTES) {
                batches.push(batches.last().map_or_else(EventBatch::default, EventBatch::with_as_much_room));
            }
            let last = batches.len() - 1;
            batches[last].events.copy_event(&staged.events, start);
            batches[last].facts.push(fact);
        }
        // The room is kept only while it is needed.
        if 4 * count >= staged.facts.capacity() {
            staged.events.words.clear();
            staged.events.text.clear();
            self.spare = staged;
        }
        batches
    }

    /// Abandons the open calls at `nanos`, and batches everything.
    pub fn finish(&mut self, nanos: u64) -> Vec<EventBatch> {
        for (&thread, open) in &mut self.open {
            self.open_calls -=
                self.staged.abandon(open, 0, Point { interception: 0, thread, depth: 0, nanos });
        }
        let last = self.staged.facts.iter().map(|(fact, _)| fact.nanos).fold(nanos, u64::max);
        let newer = mem::take(&mut self.collected[1]);
        self.collected[0].extend(newer);
        self.cut(last + 1)
    }

    /// Drops all calls that have begun, since a new instance could not pair them, and the `lost` batches.
    pub fn restart(&mut self, lost: impl Iterator<Item = EventBatch>) {
        let staged = mem::take(&mut self.staged).facts.into_iter().filter(|(fact, _)| fact.kind.is_exit());
        let begun = staged.count() + mem::take(&mut self.open_calls);
        self.dropped_calls += begun as u64 + lost.map(|batch| batch.call_count()).sum::<u64>();
        self.open.clear();
    }

    pub fn dropped_calls(&self) -> u64 {
        self.dropped_calls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(thread: u64, depth: u16, nanos: u64) -> Point {
        Point { interception: 0, thread, depth, nanos }
    }

    fn facts(batches: Vec<EventBatch>) -> Vec<Fact> {
        batches.into_iter().flat_map(|batch| batch.facts).collect()
    }

    #[test]
    fn what_happened_first_on_another_thread_comes_first_even_if_it_is_read_later() {
        let mut feed = Feed::default();
        feed.enter(at(1, 0, 30), None, &[]);
        feed.enter(at(2, 0, 5), None, &[]);
        feed.collected(9);
        let order = |batches| facts(batches).iter().map(|fact| fact.subject).collect::<Vec<_>>();
        assert_eq!(order(feed.cut(10)), [2]);
        feed.enter(at(3, 0, 20), None, &[]);
        assert_eq!(order(feed.cut(40)), [3, 1, 9]);
    }

    #[test]
    fn every_entry_gets_one_exit_whatever_is_lost() {
        let mut random = fastrand::Rng::with_seed(5);
        let (mut feed, mut all) = (Feed::default(), Vec::new());
        for nanos in 100..20_000 {
            let point = at(random.u64(1..4), random.u16(..4), nanos - random.u64(..20));
            match random.u8(..20) {
                0 => all.extend(facts(feed.cut(nanos - 10))),
                1..10 => feed.enter(point, None, &[]),
                _ => feed.exit(point, false, &[], None),
            }
        }
        all.extend(facts(feed.finish(20_000)));
        let mut open = [0; 4];
        for fact in &all {
            let open = &mut open[fact.subject as usize];
            *open -= u16::from(fact.kind.is_exit());
            assert_eq!(fact.level, *open);
            *open += u16::from(!fact.kind.is_exit());
        }
        assert!(all.len() > 10_000 && open == [0; 4] && feed.open_calls == 0);
    }
}
