//! Where events wait for the probe's thread.
//!
//! A lane is chosen by Java thread, not by carrier, so a virtual thread's events stay in order wherever
//! it runs. The application threads of one lane take turns; none ever waits for the thread that drains.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam::channel::Sender;
use crossbeam::queue::ArrayQueue;
use foldhash::HashMap;
use parking_lot::Mutex;
use sandweft_pipeline::stacks::Stack;

use super::events::{Header, Kind, Log, Values};
use crate::mailbox::Mailbox;

const LANES: usize = 128;
/// Past this the probe's thread is woken.
const DRAIN_ABOVE_BYTES: usize = 1 << 20;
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
const SPARE_LOGS: usize = 8;
const SPARE_BYTES: Range<usize> = 64 << 10..8 << 20;
const DRAIN_PATIENCE: Duration = Duration::from_millis(20);

/// What the woven local remembers of an entry: the thread's state before it. An exit restores that, so
/// one that never came cannot leave the thread stuck. Never 0.
#[derive(Clone, Copy)]
pub struct Token(pub u64);

impl Token {
    const STORED: u64 = 1 << 16;
    const DROPPED: u64 = 1 << 17;

    fn depth(self) -> u16 {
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
    depth: u16,
    /// Each group that is entered, with the depth of the call that entered it.
    groups: Vec<(u8, u16)>,
    /// Calls dropped so far, while inside a call that was dropped.
    dropping: Option<u32>,
}

#[derive(Default)]
struct Threads {
    /// Nearly always a lane has one busy thread at most, which then costs no look-up. It is vacant at depth 0.
    first: (u64, Open),
    others: HashMap<u64, Open>,
}

struct Lane {
    threads: Mutex<Threads>,
    /// How many of them have calls open. Written under their lock.
    busy_threads: AtomicUsize,
    log: Mailbox<Log>,
    dropped_calls: AtomicU64,
}

pub struct Lanes {
    lanes: Box<[Lane]>,
    bytes: AtomicUsize,
    spare_logs: ArrayQueue<Log>,
    /// Dropped calls that no [`Kind::Gap`] tells of, because there was no room even for that.
    untold_drops: AtomicU64,
    request_drain: Sender<()>,
}

pub enum Admission {
    /// Its group is entered already.
    Nested,
    Dropped(Token),
    /// With the depth that it will have.
    Admitted(u16),
}

impl Lanes {
    pub fn new(request_drain: Sender<()>) -> Self {
        let lane = |_| Lane {
            threads: Mutex::default(),
            busy_threads: AtomicUsize::new(0),
            log: Mailbox::new(),
            dropped_calls: AtomicU64::new(0),
        };
        Self {
            lanes: (0..LANES).map(lane).collect(),
            bytes: AtomicUsize::new(0),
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
    pub fn admit(&self, thread: u64, group: Option<u8>) -> Admission {
        let lane = self.lane(thread);
        // While this thread has a call open, every value that it can read here counts that call.
        if lane.busy_threads.load(Relaxed) == 0 && self.bytes.load(Relaxed) < MAX_BYTES {
            return Admission::Admitted(0);
        }
        let mut threads = lane.threads.lock();
        let is_crowded = threads.len() >= MAX_THREADS;
        let open = threads.get_mut(thread);
        let depth = open.as_ref().map_or(0, |open| open.depth);
        if let Some(open) = open {
            if open.groups.iter().any(|&(entered, _)| Some(entered) == group) {
                return Admission::Nested;
            } else if let Some(calls) = &mut open.dropping {
                *calls = calls.saturating_add(1);
                lane.dropped_calls.fetch_add(1, Relaxed);
                return Admission::Nested;
            }
        } else if is_crowded {
            lane.dropped_calls.fetch_add(1, Relaxed);
            self.untold_drops.fetch_add(1, Relaxed);
            return Admission::Nested;
        }
        if depth < MAX_DEPTH && self.bytes.load(Relaxed) < MAX_BYTES {
            return Admission::Admitted(depth);
        }
        lane.dropped_calls.fetch_add(1, Relaxed);
        threads.push(thread, group).dropping = Some(1);
        lane.busy_threads.store(threads.len(), Relaxed);
        Admission::Dropped(Token(Token::DROPPED | u64::from(depth)))
    }

    #[inline(always)]
    pub fn enter(&self, header: Header, group: Option<u8>, values: &Values) -> Token {
        let lane = self.lane(header.thread);
        let mut threads = lane.threads.lock();
        threads.push(header.thread, group);
        lane.busy_threads.store(threads.len(), Relaxed);
        self.store(lane, header, values, None);
        Token::stored(header.depth, header.ticks)
    }

    /// Whether an exit's values can be stored.
    #[inline]
    pub fn has_room_for_values(&self) -> bool {
        self.bytes.load(Relaxed) < 2 * MAX_BYTES
    }

    #[inline(always)]
    pub fn exit(&self, header: Header, token: Token, values: &Values, stack: Option<(Stack, u32)>) {
        let (lane, header) = (self.lane(header.thread), Header { depth: token.depth(), ..header });
        let mut threads = lane.threads.lock();
        let dropped = threads.restore(header.thread, token.depth());
        lane.busy_threads.store(threads.len(), Relaxed);
        match dropped {
            // With a thread's outermost call there is no order to keep, and a flood of them would need room.
            Some(calls) if token.depth() == 0 && !token.is_stored() || !self.has_room_for_values() => {
                self.untold_drops.fetch_add(calls.into(), Relaxed);
            }
            Some(calls) => {
                self.store(lane, Header { kind: Kind::Gap { calls }, ..header }, &Values::default(), None)
            }
            None => {}
        }
        if token.is_stored() {
            self.store(lane, header, values, stack);
        }
    }

    /// The lane's lock is held, so this is the log's only writer.
    #[inline(always)]
    fn store(&self, lane: &Lane, header: Header, values: &Values, stack: Option<(Stack, u32)>) {
        lane.log.update(|log| {
            if log.is_new() {
                *log = self.spare_logs.pop().unwrap_or_default();
            }
            log.push(header, values, stack);
            if log.bytes() > log.charged_bytes {
                let step = log.bytes() - log.charged_bytes + CHARGE_STEP;
                log.charged_bytes += step;
                if self.bytes.fetch_add(step, Relaxed) >= DRAIN_ABOVE_BYTES {
                    self.request_drain();
                }
            }
        });
    }

    pub fn drain(&self, mut handle: impl FnMut(&mut Log)) -> bool {
        let is_busy = self.bytes.load(Relaxed) >= SPARE_BYTES.start;
        while !is_busy && self.spare_logs.pop().is_some() {}
        let is_whole = Mailbox::take_all(
            self.lanes.iter().map(|lane| &lane.log),
            Instant::now() + DRAIN_PATIENCE,
            |mut log| {
                handle(&mut log);
                self.bytes.fetch_sub(log.charged_bytes, Relaxed);
                if is_busy && SPARE_BYTES.contains(&log.clear()) {
                    let _ = self.spare_logs.push(log);
                }
            },
        );
        let calls = self.untold_drops.swap(0, Relaxed).try_into().unwrap_or(u32::MAX);
        if calls > 0 {
            let mut log = Log::default();
            let header = Header { kind: Kind::Gap { calls }, interception: 0, depth: 0, thread: 0, ticks: 0 };
            log.push(header, &Values::default(), None);
            handle(&mut log);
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

impl Threads {
    #[inline(always)]
    fn len(&self) -> usize {
        usize::from(self.first.1.depth > 0) + self.others.len()
    }

    #[inline(always)]
    fn is_first(&self, thread: u64) -> bool {
        self.first.0 == thread && self.first.1.depth > 0
    }

    #[inline(always)]
    fn get_mut(&mut self, thread: u64) -> Option<&mut Open> {
        if self.is_first(thread) { Some(&mut self.first.1) } else { self.others.get_mut(&thread) }
    }

    #[inline(always)]
    fn push(&mut self, thread: u64, group: Option<u8>) -> &mut Open {
        let open = if self.is_first(thread) || self.first.1.depth == 0 && !self.others.contains_key(&thread) {
            self.first.0 = thread;
            &mut self.first.1
        } else {
            self.others.entry(thread).or_default()
        };
        open.groups.extend(group.map(|group| (group, open.depth)));
        open.depth += 1;
        open
    }

    /// Closes every call from `depth` inward, and gives the number of them that were dropped.
    #[inline(always)]
    fn restore(&mut self, thread: u64, depth: u16) -> Option<u32> {
        let open = self.get_mut(thread)?;
        open.depth = depth;
        open.groups.retain(|&(_, entered_at)| entered_at < depth);
        let dropped = open.dropping.take();
        if depth == 0 && !self.others.is_empty() {
            self.others.remove(&thread);
        }
        dropped
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::Timescale;
    use crate::probes::Event;
    use crate::probes::events::Stored;

    fn call(lanes: &Lanes, group: Option<u8>, values: &Values, inside: impl FnOnce()) {
        let header = |kind, depth| Header { kind, interception: 0, depth, thread: 7, ticks: 0 };
        let token = match lanes.admit(7, group) {
            Admission::Nested => return inside(),
            Admission::Dropped(token) => token,
            Admission::Admitted(depth) => {
                lanes.enter(header(Kind::Enter { is_named: false }, depth), group, values)
            }
        };
        inside();
        lanes.exit(header(Kind::Exit { threw: false, has_stack: false }, 0), token, &Values::default(), None);
    }

    /// Entries, exits and the calls that gaps tell of.
    fn drained(lanes: &Lanes) -> [u64; 3] {
        let mut counts = [0; 3];
        lanes.drain(|log| {
            log.replay(Timescale::now(), &mut |event| match event {
                Event::Enter { .. } => counts[0] += 1,
                Event::Exit { .. } => counts[1] += 1,
                Event::Gap { calls, .. } => counts[2] += calls,
                Event::Collected { .. } => unreachable!(),
            });
        });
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
        let large = Values { stored: vec![Stored::Text(8000)], units: vec![0x41; 8000] };
        (0..2000).for_each(|_| call(&lanes, Some(1), &large, || call(&lanes, None, &large, || {})));
        let [entries, exits, gaps] = drained(&lanes);
        assert!(gaps > 0);
        assert_eq!((exits, entries + gaps, lanes.dropped_calls()), (entries, 4000, gaps));
        call(&lanes, Some(1), &large, || {});
        assert_eq!(drained(&lanes), [1, 1, 0]);
    }
}
