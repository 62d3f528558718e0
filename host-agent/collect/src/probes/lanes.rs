//! Where events wait for the probe's thread.
//!
//! A lane is chosen by Java thread, not by carrier, so a virtual thread's events stay in order wherever
//! it runs. The application threads of one lane take turns; none ever waits for the thread that drains.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam::channel::Sender;
use crossbeam::queue::ArrayQueue;
use crossbeam::utils::CachePadded;
use foldhash::HashMap;
use sandweft_model::probe::wire::EventKind;
use sandweft_pipeline::probes::{Log, Point, Values};
use sandweft_pipeline::stacks::Stack;
use smallvec::SmallVec;

use super::turns::Turns;
use crate::clock;
use crate::intercept::Place;
use crate::mailbox::until_taken;

const LANES: usize = 128;
/// Past this the probe's thread is woken.
const DRAIN_ABOVE_BYTES: usize = 512 << 10;
/// Past this, new calls are dropped. Exits are always stored, but past twice this without their values.
const MAX_BYTES: usize = 16 << 20;
/// Lanes take from the budget in steps, so that they rarely touch the same cache line.
const CHARGE_STEP: usize = 8 << 10;
/// Calls nested deeper than this are dropped.
const MAX_DEPTH: u16 = 10_000;
/// Threads with open calls that one lane follows.
const MAX_THREADS: usize = 16_384;
/// Under load, this many emptied logs of such a size are used again: growing a new one costs the
/// application page faults and copies.
const SPARE_LOGS: usize = 32;
const SPARE_BYTES: Range<usize> = 16 << 10..2 << 20;
const DRAIN_PATIENCE: Duration = Duration::from_millis(20);

/// What the woven local remembers of an entry: the thread's state before it. An exit restores that, so
/// one that never came cannot leave the thread stuck. Never 0.
#[derive(Clone, Copy)]
pub struct Token(pub u64);

impl Token {
    const STORED: u64 = 1 << 16;
    const DROPPED: u64 = 1 << 17;

    pub fn depth(self) -> u16 {
        self.0 as u16
    }

    /// Also remembers the time of the entry, to the nearest thousand ticks.
    fn stored(depth: u16, ticks: u64) -> Self {
        Self(ticks >> 10 << 24 | Self::STORED | u64::from(depth))
    }

    /// Roughly how long a stored call has taken.
    pub fn ticks_until(self, now: u64) -> u64 {
        ((now >> 10 << 24).wrapping_sub(self.0 >> 24 << 24) as i64).max(0) as u64 >> 14
    }

    pub fn is_stored(self) -> bool {
        self.0 & Self::STORED != 0
    }
}

/// A thread that has calls open.
#[derive(Default)]
struct Open {
    /// Where each was entered, and for which interception.
    calls: SmallVec<[(Place, u8); 3]>,
    /// Each group that is entered, with the depth of the call that entered it.
    groups: SmallVec<[(u8, u16); 4]>,
    /// Calls dropped so far, while inside a call that was dropped.
    dropping: Option<u32>,
}

#[derive(Default)]
struct Threads {
    /// Nearly always a lane has one busy thread at most, which then costs no look-up. It is vacant at depth 0.
    first: (u64, Open),
    others: HashMap<u64, Open>,
}

#[derive(Default)]
struct Charged {
    log: Log,
    /// What it has taken from the lanes' budget.
    bytes: usize,
}

#[derive(Default)]
#[repr(align(128))]
struct Lane {
    turns: Turns<Threads, Charged>,
    /// How many threads have calls open. Written during a turn.
    busy_threads: AtomicUsize,
    dropped_calls: AtomicU64,
}

pub struct Lanes {
    lanes: Box<[Lane]>,
    bytes: CachePadded<AtomicUsize>,
    spare_logs: ArrayQueue<Log>,
    /// Dropped calls that no gap tells of, because there was no room even for that.
    untold_drops: AtomicU64,
    request_drain: Sender<()>,
}

pub enum Admission {
    /// The innermost open call, of this interception and at this depth, may have ended unheard.
    Doubtful(Place, u8, u16),
    /// Its group is entered already, and so many calls are open.
    Nested(u16),
    /// It is dropped, and needs no exit.
    Ignored,
    Dropped(Token),
    /// With the depth that it will have.
    Admitted(u16),
}

impl Lanes {
    pub fn new(request_drain: Sender<()>) -> Self {
        Self {
            lanes: (0..LANES).map(|_| Lane::default()).collect(),
            bytes: CachePadded::default(),
            spare_logs: ArrayQueue::new(SPARE_LOGS),
            untold_drops: AtomicU64::new(0),
            request_drain,
        }
    }

    #[inline]
    fn lane(&self, thread: u64) -> &Lane {
        &self.lanes[thread as usize % LANES]
    }

    /// Decides on a call before its values are read.
    #[inline(always)]
    pub fn admit(&self, thread: u64, group: Option<u8>, call: (Place, u8), has_checked: bool) -> Admission {
        let lane = self.lane(thread);
        // While this thread has a call open, every value that it can read here counts that call.
        if lane.busy_threads.load(Relaxed) == 0 && self.bytes.load(Relaxed) < MAX_BYTES {
            return Admission::Admitted(0);
        }
        let mut threads = lane.turns.take();
        let is_crowded = threads.len() >= MAX_THREADS;
        let open = threads.get_mut(thread);
        let depth = open.as_ref().map_or(0, |open| open.depth());
        if let Some(open) = open {
            if let Some(&(place, interception)) =
                open.calls.last().filter(|(place, _)| !has_checked && place.is_doubtful())
            {
                return Admission::Doubtful(place, interception, depth - 1);
            } else if open.groups.iter().any(|&(entered, _)| Some(entered) == group) {
                return if open.dropping.is_some() { Admission::Ignored } else { Admission::Nested(depth) };
            } else if let Some(calls) = &mut open.dropping {
                *calls = calls.saturating_add(1);
                lane.dropped_calls.fetch_add(1, Relaxed);
                return Admission::Ignored;
            }
        } else if is_crowded {
            lane.dropped_calls.fetch_add(1, Relaxed);
            self.untold_drops.fetch_add(1, Relaxed);
            return Admission::Ignored;
        }
        if depth < MAX_DEPTH && self.bytes.load(Relaxed) < MAX_BYTES {
            return Admission::Admitted(depth);
        }
        lane.dropped_calls.fetch_add(1, Relaxed);
        threads.push(thread, group, call).dropping = Some(1);
        lane.busy_threads.store(threads.len(), Relaxed);
        Admission::Dropped(Token(Token::DROPPED | u64::from(depth)))
    }

    #[inline(always)]
    pub fn enter(&self, at: Point, place: Place, group: Option<u8>, values: &Values) -> Token {
        let lane = self.lane(at.thread);
        let mut threads = lane.turns.take();
        threads.push(at.thread, group, (place, at.interception));
        lane.busy_threads.store(threads.len(), Relaxed);
        self.write(
            threads.buffer(),
            #[inline(always)]
            |log| log.push(EventKind::Entered, at, values),
        );
        Token::stored(at.depth, at.ticks)
    }

    #[inline(always)]
    pub fn nested(&self, at: Point, values: &Values) {
        self.write(
            self.lane(at.thread).turns.take().buffer(),
            #[inline(always)]
            |log| log.push(EventKind::Nested, at, values),
        );
    }

    /// Whether an exit's values can be stored.
    #[inline]
    pub fn has_room_for_values(&self) -> bool {
        self.bytes.load(Relaxed) < 2 * MAX_BYTES
    }

    #[inline(always)]
    pub fn exit(
        &self,
        kind: EventKind,
        at: Point,
        is_stored: bool,
        values: &Values,
        stack: Option<Box<(Stack, u32)>>,
    ) {
        let lane = self.lane(at.thread);
        let mut threads = lane.turns.take();
        let dropped = threads.restore(at.thread, at.depth);
        lane.busy_threads.store(threads.len(), Relaxed);
        match dropped {
            // With a thread's outermost call there is no order to keep, and a flood of them would need room.
            Some(calls) if at.depth == 0 && !is_stored || !self.has_room_for_values() => {
                self.untold_drops.fetch_add(calls.into(), Relaxed);
            }
            Some(calls) => {
                self.write(threads.buffer(), |log| log.push_gap(at.thread, at.ticks, calls.into()))
            }
            None => {}
        }
        match stack {
            _ if !is_stored => {}
            Some(stack) => self.write(threads.buffer(), |log| log.push_with_stack(kind, at, values, *stack)),
            None => self.write(
                threads.buffer(),
                #[inline(always)]
                |log| log.push(kind, at, values),
            ),
        }
    }

    #[inline(always)]
    fn write(&self, charged: &mut Charged, write: impl FnOnce(&mut Log)) {
        if charged.bytes == 0 {
            self.renew(&mut charged.log);
        }
        write(&mut charged.log);
        if charged.log.bytes() > charged.bytes {
            self.charge(charged);
        }
    }

    #[cold]
    fn renew(&self, log: &mut Log) {
        *log = self.spare_logs.pop().unwrap_or_default();
    }

    #[cold]
    fn charge(&self, charged: &mut Charged) {
        let step = charged.log.bytes() - charged.bytes + CHARGE_STEP;
        charged.bytes += step;
        if self.bytes.fetch_add(step, Relaxed) >= DRAIN_ABOVE_BYTES {
            self.request_drain();
        }
    }

    /// `empty` takes the events out of each log.
    pub fn drain(&self, mut empty: impl FnMut(&mut Log)) -> bool {
        let is_busy = self.bytes.load(Relaxed) >= SPARE_BYTES.start;
        while !is_busy && self.spare_logs.pop().is_some() {}
        let is_whole = until_taken(self.lanes.iter(), Instant::now() + DRAIN_PATIENCE, |lane| {
            let Some(Charged { mut log, bytes }) = lane.turns.read() else { return false };
            if bytes > 0 {
                empty(&mut log);
                self.bytes.fetch_sub(bytes, Relaxed);
            }
            if is_busy && SPARE_BYTES.contains(&log.room()) {
                let _ = self.spare_logs.push(log);
            }
            true
        });
        let calls = self.untold_drops.swap(0, Relaxed);
        if calls > 0 {
            let mut log = Log::default();
            log.push_gap(0, clock::ticks(), calls);
            empty(&mut log);
        }
        is_whole
    }

    pub fn request_drain(&self) {
        let _ = self.request_drain.try_send(());
    }

    pub fn dropped_calls(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.dropped_calls.load(Relaxed)).sum()
    }
}

impl Open {
    #[inline(always)]
    fn depth(&self) -> u16 {
        self.calls.len() as u16
    }
}

impl Threads {
    #[inline(always)]
    fn len(&self) -> usize {
        usize::from(self.first.1.depth() > 0) + self.others.len()
    }

    #[inline(always)]
    fn is_first(&self, thread: u64) -> bool {
        self.first.0 == thread && self.first.1.depth() > 0
    }

    #[inline(always)]
    fn get_mut(&mut self, thread: u64) -> Option<&mut Open> {
        if self.is_first(thread) { Some(&mut self.first.1) } else { self.others.get_mut(&thread) }
    }

    #[inline(always)]
    fn push(&mut self, thread: u64, group: Option<u8>, call: (Place, u8)) -> &mut Open {
        let open = if self.is_first(thread) || self.first.1.depth() == 0 && !self.others.contains_key(&thread)
        {
            self.first.0 = thread;
            &mut self.first.1
        } else {
            self.others.entry(thread).or_default()
        };
        if let Some(group) = group {
            open.groups.push((group, open.depth()));
        }
        open.calls.push(call);
        open
    }

    /// Closes every call from `depth` inward, and gives the number of them that were dropped.
    #[inline(always)]
    fn restore(&mut self, thread: u64, depth: u16) -> Option<u32> {
        let open = self.get_mut(thread)?;
        open.calls.truncate(depth.into());
        while open.groups.last().is_some_and(|&(_, entered_at)| entered_at >= depth) {
            open.groups.pop();
        }
        let dropped = open.dropping.take();
        if depth == 0 && !self.others.is_empty() {
            self.others.remove(&thread);
        }
        dropped
    }
}

#[cfg(test)]
mod tests {
    use sandweft_model::probe::wire::Captured;
    use sandweft_pipeline::probes::Feed;

    use super::*;

    fn call(lanes: &Lanes, group: Option<u8>, values: &Values, inside: impl FnOnce()) {
        let at = |depth| Point { interception: 0, thread: 7, depth, ticks: 0 };
        let token = match lanes.admit(7, group, (Place::Frames(0), 0), true) {
            Admission::Nested(_) | Admission::Ignored | Admission::Doubtful(..) => return inside(),
            Admission::Dropped(token) => token,
            Admission::Admitted(depth) => lanes.enter(at(depth), Place::Frames(0), group, values),
        };
        inside();
        lanes.exit(EventKind::Returned, at(token.depth()), token.is_stored(), &Values::default(), None);
    }

    /// Entries, exits and the calls that gaps tell of.
    fn drained(lanes: &Lanes) -> [u64; 3] {
        let (mut feed, mut counts) = (Feed::default(), [0; 3]);
        lanes.drain(|log| feed.take(log, |_| 0));
        for batch in feed.cut(1) {
            let mut words = &batch.events.words[..];
            while let &[head, _, number, ..] = words {
                match EventKind::ALL[usize::from(head as u8)] {
                    EventKind::Entered => counts[0] += 1,
                    EventKind::Returned => counts[1] += 1,
                    EventKind::Gap => counts[2] += number,
                    other => panic!("{other:?}"),
                }
                words = &words[3 + 2 * (head >> 32) as usize..];
            }
        }
        counts
    }

    #[test]
    fn a_group_counts_its_outermost_call_only() {
        let (lanes, none) = (Lanes::new(crossbeam::channel::bounded(1).0), Values::default());
        for _ in 0..2 {
            call(&lanes, Some(1), &none, || {
                call(&lanes, Some(1), &none, || call(&lanes, Some(2), &none, || {}))
            });
        }
        assert_eq!(drained(&lanes), [4, 4, 0]);
    }

    #[test]
    fn overflow_drops_whole_calls_counts_them_and_leaves_nothing_stuck() {
        let lanes = Lanes::new(crossbeam::channel::bounded(1).0);
        let mut large = Values::default();
        large.push(Captured::Text(&"A".repeat(16_000)));
        (0..2000).for_each(|_| call(&lanes, Some(1), &large, || call(&lanes, None, &large, || {})));
        let [entries, exits, gaps] = drained(&lanes);
        assert!(gaps > 0);
        assert_eq!((exits, entries + gaps, lanes.dropped_calls()), (entries, 4000, gaps));
        call(&lanes, Some(1), &large, || {});
        assert_eq!(drained(&lanes), [1, 1, 0]);
    }
}
