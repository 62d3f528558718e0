//! Which splits and thread states were in force on each thread, over the last few seconds.
//!
//! Each probe writes its own timeline, and says up to when it is complete: its watermark. Payloads and
//! samples wait for the watermarks, but never for long, and are then looked up by thread and time.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use foldhash::{HashMap, HashSet};
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use sandweft_model::probe::wire::{Answer, EventKind, Flat};

use super::batch::Fact;
use super::{POOLED, SECOND};

/// Distinct split names of one probe in one interval.
const MAX_SPLIT_NAMES: usize = 1000;
/// Splits and states inside each other. Deeper ones are left out.
const MAX_NESTING: u8 = 32;
/// Past this many changes, history is cut short.
const MAX_CHANGES: usize = 400_000;
/// The longest that anything waits for a watermark.
pub(super) const PATIENCE: u64 = 3 * SECOND;
/// The most history that is kept for a probe that lags.
const MAX_HISTORY: u64 = 30 * SECOND;

enum Mark {
    Split(Arc<str>),
    State(&'static str),
}

/// A split or state, inside those around it.
struct Span {
    mark: Mark,
    since: u64,
    /// The level of the call that it ends with.
    level: u16,
    nesting: u8,
    outer: Option<Arc<Span>>,
}

/// From this time on, this was the innermost span.
type Change = (u64, Option<Arc<Span>>);

#[derive(Default)]
struct History {
    threads: HashMap<u64, Vec<Change>>,
    changes: usize,
    names: HashSet<Arc<str>>,
    pruned_at: u64,
}

impl History {
    fn open(&mut self, fact: &Fact, mark: Mark) {
        let changes = self.threads.entry(fact.subject).or_default();
        let outer = changes.last().and_then(|(_, span)| span.clone());
        let nesting = outer.as_ref().map_or(0, |outer| outer.nesting) + 1;
        if nesting <= MAX_NESTING {
            let span = Span { mark, since: fact.nanos, level: fact.level, nesting, outer };
            changes.push((fact.nanos, Some(Arc::new(span))));
            self.changes += 1;
        }
    }

    fn close(&mut self, fact: &Fact) {
        let Some(changes) = self.threads.get_mut(&fact.subject) else { return };
        let innermost = changes.last().and_then(|(_, span)| span.as_ref());
        if innermost.is_some_and(|span| span.level >= fact.level) {
            let left = outward(innermost).find(|span| span.level < fact.level).cloned();
            changes.push((fact.nanos, left));
            self.changes += 1;
        }
    }

    fn name(&mut self, name: &str) -> Arc<str> {
        let name =
            if self.names.len() < MAX_SPLIT_NAMES || self.names.contains(name) { name } else { POOLED };
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            self.names.insert(name.clone());
            name
        })
    }

    /// Keeps what is needed to answer for `horizon` and later.
    fn prune(&mut self, horizon: u64) {
        self.threads.retain(|_, changes| {
            let past = changes.partition_point(|(nanos, _)| *nanos <= horizon);
            let is_in_span = past > 0 && changes[past - 1].1.is_some();
            changes.drain(..past - usize::from(is_in_span));
            changes.shrink_to(2 * changes.len());
            !changes.is_empty()
        });
        self.changes = self.threads.values().map(Vec::len).sum();
    }

    /// `cursor` is the position of the change that the thread's last look-up found.
    fn at(&self, thread: u64, nanos: u64, cursor: &mut usize) -> Option<&Arc<Span>> {
        let changes = self.threads.get(&thread)?;
        let is_past = |(since, _): &Change| *since <= nanos;
        // Look-ups come nearly in order, and a search of all the history would miss the cache at each step.
        let near = changes.get(*cursor..).map_or(&[][..], |rest| &rest[..rest.len().min(8)]);
        let past = near.iter().take_while(|change| is_past(change)).count();
        *cursor = if past > 0 && past < near.len() {
            *cursor + past - 1
        } else {
            changes.partition_point(is_past).checked_sub(1)?
        };
        changes[*cursor].1.as_ref()
    }
}

fn outward(span: Option<&Arc<Span>>) -> impl Iterator<Item = &Arc<Span>> {
    std::iter::successors(span, |span| span.outer.as_ref())
}

pub(super) struct Timeline {
    pub has_splits: bool,
    history: RwLock<History>,
    /// All its spans before this time are written.
    pub watermark: AtomicU64,
    /// Its probe will look up nothing before this time.
    pub settled: AtomicU64,
}

impl Timeline {
    pub fn write(&self, facts: &[Fact], answers: &Flat) {
        let mut history = self.history.write();
        let mut marks = answers.marks().peekable();
        if marks.peek().is_none() && history.threads.is_empty() {
            return;
        }
        for (index, fact) in facts.iter().enumerate() {
            while let Some((_, answer)) = marks.next_if(|(event, _)| *event == index) {
                match (fact.kind, answer) {
                    (EventKind::Entered, Answer::Split(name)) => {
                        let name = history.name(name);
                        history.open(fact, Mark::Split(name));
                    }
                    (EventKind::Entered, Answer::State(state)) => history.open(fact, Mark::State(state)),
                    _ => {}
                }
            }
            if fact.kind.is_exit() {
                history.close(fact);
            }
        }
    }

    /// Ends every span, since the exits will not come.
    pub fn close_all(&self, nanos: u64) {
        for changes in self.history.write().threads.values_mut() {
            changes.push((changes.last().map_or(nanos, |(last, _)| nanos.max(*last)), None));
        }
    }

    /// `needed` is the earliest time that may still be looked up.
    pub fn prune(&self, now: u64, needed: u64) {
        let mut history = self.history.write();
        if now >= history.pruned_at + SECOND || history.changes > MAX_CHANGES {
            history.pruned_at = now;
            // A thread can be held up between reading the clock and writing its event.
            let mut kept = (now.saturating_sub(needed) + SECOND).min(MAX_HISTORY);
            history.prune(now.saturating_sub(kept));
            while history.changes > MAX_CHANGES * 3 / 4 && kept > 0 {
                kept /= 2;
                history.prune(now.saturating_sub(kept));
            }
        }
    }

    pub fn forget_names(&self) {
        self.history.write().names.clear();
    }
}

/// Probes whose splits apply to each other's payloads: the operator's, or one tenant's.
#[derive(Default)]
pub struct Scope {
    timelines: Mutex<Vec<Weak<Timeline>>>,
}

impl Scope {
    pub(super) fn add(&self, has_splits: bool, now: u64) -> Arc<Timeline> {
        let timeline = Arc::new(Timeline {
            has_splits,
            history: RwLock::default(),
            watermark: now.into(),
            settled: now.into(),
        });
        let mut timelines = self.timelines.lock();
        timelines.retain(|timeline| timeline.strong_count() > 0);
        timelines.push(Arc::downgrade(&timeline));
        timeline
    }

    pub(super) fn timelines(&self) -> Timelines {
        Timelines(self.timelines.lock().iter().filter_map(Weak::upgrade).collect())
    }
}

pub(super) struct Timelines(Vec<Arc<Timeline>>);

impl Timelines {
    pub fn with_splits(mut self) -> Self {
        self.0.retain(|timeline| timeline.has_splits);
        self
    }

    pub fn watermark(&self) -> u64 {
        self.0.iter().map(|timeline| timeline.watermark.load(SeqCst)).min().unwrap_or(u64::MAX)
    }

    pub fn settled(&self) -> u64 {
        self.0.iter().map(|timeline| timeline.settled.load(SeqCst)).min().unwrap_or(u64::MAX)
    }

    pub fn read(&self) -> Lookup<'_> {
        Lookup {
            histories: self.0.iter().map(|timeline| (timeline.history.read(), HashMap::default())).collect(),
            splits: Vec::new(),
            times: Vec::new(),
        }
    }
}

pub(super) struct Lookup<'a> {
    /// Each with its threads' cursors.
    histories: Vec<(RwLockReadGuard<'a, History>, HashMap<u64, usize>)>,
    splits: Vec<Arc<str>>,
    /// When each of `splits` began.
    times: Vec<u64>,
}

impl Lookup<'_> {
    /// The splits, outermost first, and the innermost state.
    pub fn at(&mut self, thread: u64, nanos: u64) -> (&[Arc<str>], Option<&'static str>) {
        self.splits.clear();
        self.times.clear();
        let mut state = None;
        for (history, cursors) in &mut self.histories {
            for span in outward(history.at(thread, nanos, cursors.entry(thread).or_default())) {
                match &span.mark {
                    Mark::Split(name) => {
                        let position = self.times.partition_point(|since| *since < span.since);
                        self.times.insert(position, span.since);
                        self.splits.insert(position, name.clone());
                    }
                    Mark::State(name) if state.is_none_or(|(since, _)| since < span.since) => {
                        state = Some((span.since, *name))
                    }
                    Mark::State(_) => {}
                }
            }
        }
        (&self.splits, state.map(|(_, name)| name))
    }
}
