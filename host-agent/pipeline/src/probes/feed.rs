//! From logs to the batches that a probe gets: entries paired with exits, in the order of time.

use std::mem;
use std::sync::Arc;

use foldhash::HashMap;
use sandweft_model::probe::wire::EventKind;

use super::batch::{Batches, EventBatch, Extra};
use super::log::{Decoder, Entry, Log};
use crate::stacks::Stack;

/// Past this many open calls, over all threads, new ones are dropped.
const MAX_OPEN_CALLS: usize = 200_000;

struct OpenCall {
    interception: u8,
    depth: u16,
    thread_name: Option<Arc<str>>,
}

/// Events that are not yet in a batch.
#[derive(Default)]
struct Pending {
    words: Vec<u64>,
    /// Each event's time, and where it starts.
    order: Vec<(u64, usize)>,
    /// By where their events start.
    stacks: HashMap<usize, (Stack, u32)>,
}

#[derive(Default)]
pub struct Feed {
    pending: Pending,
    /// Empty, with the room that the last cut needed.
    spare: Pending,
    /// The time of each thread's last pending event.
    latest: HashMap<u64, u64>,
    open: HashMap<u64, Vec<OpenCall>>,
    open_calls: usize,
    /// A collection has no time, so it waits for one more cut, by when all uses of its object have come.
    collected: [Vec<u64>; 2],
    dropped_calls: u64,
    decoder: Decoder,
}

impl Feed {
    /// Empties the log.
    pub fn take(&mut self, log: &mut Log, nanos_of: impl Fn(u64) -> u64) {
        let Pending { words, order, stacks } = &mut self.pending;
        let (mut start, mut new_stacks) = (words.len(), log.stacks.drain(..));
        words.append(&mut log.words);
        while start < words.len() {
            let thread = Entry::at(words, start).point().thread;
            let latest = self.latest.entry(thread).or_insert(0);
            while let Some(entry) = (start < words.len()).then(|| Entry::at(words, start))
                && entry.point().thread == thread
            {
                // A thread's own order is certain, where its clock readings may be a few nanoseconds off.
                *latest = nanos_of(entry.point().ticks).max(*latest);
                order.push((*latest, start));
                if entry.has_stack() {
                    stacks.extend(new_stacks.next().map(|stack| (start, stack)));
                }
                start += entry.0.len();
            }
        }
    }

    pub fn collected(&mut self, objects: Vec<u64>) {
        self.collected[1].extend(objects);
    }

    /// Batches the events before `until`, which is a time before the logs were taken. Whatever happened before
    /// such an event, on any thread, is then here too, and can be put first.
    pub fn cut(&mut self, until: u64) -> Vec<EventBatch> {
        let batches = self.batch_calls(until);
        self.end_with_collections(batches, until - 1)
    }

    /// Batches everything, and abandons the open calls at `nanos`.
    pub fn finish(&mut self, nanos: u64) -> Vec<EventBatch> {
        let nanos = self.latest.values().copied().fold(nanos, u64::max);
        let mut batches = self.batch_calls(u64::MAX);
        for (thread, mut open) in self.open.drain() {
            self.open_calls -= abandon(&mut batches, &mut open, 0, thread, nanos);
        }
        let newer = mem::take(&mut self.collected[1]);
        self.collected[0].extend(newer);
        self.end_with_collections(batches, nanos)
    }

    /// Drops all calls that have begun, since a new instance could not pair them, and the `lost` batches.
    pub fn restart(&mut self, lost: impl Iterator<Item = EventBatch>) {
        let Pending { words, order, .. } = mem::take(&mut self.pending);
        let entries =
            order.iter().filter(|(_, start)| Entry::at(&words, *start).kind() == EventKind::Entered);
        let begun = entries.count() + mem::take(&mut self.open_calls);
        self.dropped_calls += begun as u64 + lost.map(|batch| batch.call_count()).sum::<u64>();
        self.open.clear();
    }

    pub fn dropped_calls(&self) -> u64 {
        self.dropped_calls
    }

    fn batch_calls(&mut self, until: u64) -> Batches {
        let mut all = mem::replace(&mut self.pending, mem::take(&mut self.spare));
        let Pending { words, order, stacks } = &mut all;
        order.sort_by_key(|(nanos, _)| *nanos);
        let (due, later) = order.split_at(order.partition_point(|(nanos, _)| *nanos < until));
        let mut batches = Batches::expecting(due.len() + self.collected[0].len());
        let thread_of = |&(_, start): &(u64, usize)| Entry::at(words, start).point().thread;
        for run in due.chunk_by(|left, right| thread_of(left) == thread_of(right)) {
            self.pair(thread_of(&run[0]), run, words, stacks, &mut batches);
        }
        for &(nanos, start) in later {
            let new_start = self.pending.words.len();
            self.pending.words.extend_from_slice(Entry::at(words, start).0);
            self.pending.order.push((nanos, new_start));
            self.pending.stacks.extend(stacks.remove(&start).map(|stack| (new_start, stack)));
        }
        self.open.retain(|_, calls| !calls.is_empty());
        self.latest.retain(|_, nanos| *nanos >= until);
        // The room is kept only while it is needed.
        if 4 * words.len() >= words.capacity() {
            words.clear();
            order.clear();
            stacks.clear();
            self.spare = all;
        }
        batches
    }

    /// Batches a run of one thread's events.
    fn pair(
        &mut self,
        thread: u64,
        run: &[(u64, usize)],
        words: &[u64],
        stacks: &mut HashMap<usize, (Stack, u32)>,
        batches: &mut Batches,
    ) {
        let open = self.open.entry(thread).or_default();
        for &(nanos, start) in run {
            let entry = Entry::at(words, start);
            let (kind, at) = (entry.kind(), entry.point());
            if kind == EventKind::Gap {
                batches.push_gap(thread, nanos, entry.dropped_calls());
                continue;
            }
            let closed_from = u32::from(at.depth) + u32::from(kind.is_exit());
            self.open_calls -= abandon(batches, open, closed_from, thread, nanos);
            let innermost = open.last().map(|call| (call.depth, call.interception));
            let event = match kind {
                EventKind::Entered if self.open_calls >= MAX_OPEN_CALLS => {
                    self.dropped_calls += 1;
                    continue;
                }
                EventKind::Entered => batches.push(kind, open.len(), thread, nanos, at.interception),
                EventKind::Nested if innermost.is_some_and(|(depth, _)| depth + 1 == at.depth) => {
                    batches.push(kind, open.len(), thread, nanos, at.interception)
                }
                _ if kind.is_exit() && innermost == Some((at.depth, at.interception)) => {
                    self.open_calls -= 1;
                    end_innermost(batches, open, kind, thread, nanos, || {
                        entry.has_stack().then(|| stacks.remove(&start))?
                    })
                }
                _ => continue,
            };
            let thread_name = entry.copy_values(batches.events(), event, &mut self.decoder);
            if kind == EventKind::Entered {
                // Only a thread's outermost entry carries its name.
                let thread_name = thread_name.or_else(|| open.last()?.thread_name.clone());
                open.push(OpenCall { interception: at.interception, depth: at.depth, thread_name });
                self.open_calls += 1;
            }
        }
    }

    fn end_with_collections(&mut self, mut batches: Batches, nanos: u64) -> Vec<EventBatch> {
        for subject in mem::take(&mut self.collected[0]) {
            batches.push(EventKind::Collected, 0, subject, nanos, 0);
        }
        self.collected.swap(0, 1);
        batches.finish()
    }
}

/// A call is open.
#[inline(always)]
fn end_innermost(
    batches: &mut Batches,
    open: &mut Vec<OpenCall>,
    kind: EventKind,
    thread: u64,
    nanos: u64,
    stack: impl FnOnce() -> Option<(Stack, u32)>,
) -> usize {
    let OpenCall { interception, thread_name, .. } = open.pop().expect("the caller has seen it");
    let event = batches.push(kind, open.len(), thread, nanos, interception);
    match (stack(), thread_name) {
        (None, None) => {}
        (stack, thread_name) => batches.add_extra(Extra { stack, thread_name }),
    }
    event
}

/// Ends the calls at or below `depth`, whose exits cannot come any more, and counts them.
#[inline(always)]
fn abandon(batches: &mut Batches, open: &mut Vec<OpenCall>, depth: u32, thread: u64, nanos: u64) -> usize {
    let before = open.len();
    while open.last().is_some_and(|call| u32::from(call.depth) >= depth) {
        end_innermost(batches, open, EventKind::Abandoned, thread, nanos, || None);
    }
    before - open.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probes::{Fact, Point, Values};

    fn add(feed: &mut Feed, kind: EventKind, thread: u64, depth: u16, ticks: u64) {
        let mut log = Log::default();
        log.push(kind, Point { interception: 0, thread, depth, ticks }, &Values::default());
        feed.take(&mut log, |ticks| ticks);
    }

    fn facts(batches: Vec<EventBatch>) -> Vec<Fact> {
        batches.into_iter().flat_map(|batch| batch.facts).collect()
    }

    #[test]
    fn what_happened_first_on_another_thread_comes_first_even_if_it_is_read_later() {
        let mut feed = Feed::default();
        add(&mut feed, EventKind::Entered, 1, 0, 30);
        add(&mut feed, EventKind::Entered, 2, 0, 5);
        feed.collected(vec![9]);
        let order = |batches| facts(batches).iter().map(|fact| fact.subject).collect::<Vec<_>>();
        assert_eq!(order(feed.cut(10)), [2]);
        add(&mut feed, EventKind::Entered, 3, 0, 20);
        assert_eq!(order(feed.cut(40)), [3, 1, 9]);
    }

    #[test]
    fn every_entry_gets_one_exit_whatever_is_lost() {
        let mut random = fastrand::Rng::with_seed(5);
        let (mut feed, mut all) = (Feed::default(), Vec::new());
        for nanos in 100..30_000 {
            let kind = match random.u8(..22) {
                0 => {
                    all.extend(facts(feed.cut(nanos - 10)));
                    continue;
                }
                1..3 => EventKind::Nested,
                3..12 => EventKind::Entered,
                _ => EventKind::Returned,
            };
            add(&mut feed, kind, random.u64(1..4), random.u16(..4), nanos - random.u64(..20));
        }
        all.extend(facts(feed.finish(30_000)));
        let mut open = [0; 4];
        for fact in &all {
            let open = &mut open[fact.subject as usize];
            *open -= u16::from(fact.kind.is_exit());
            assert!(fact.level == *open && (fact.kind != EventKind::Nested || *open > 0));
            *open += u16::from(fact.kind == EventKind::Entered);
        }
        assert!(all.len() > 10_000 && open == [0; 4] && feed.open_calls == 0);
    }
}
