//! Where samples of every kind are added up.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sandweft_pipeline::probes::{SampleJoin, Scope};
use sandweft_pipeline::stacks::{Amount, Sample, SampleKind, Stacks};

use super::Settings;
use crate::clock::{self, Timescale};

/// How long the end of a recording waits for probes' splits.
const PROBE_PATIENCE: Duration = Duration::from_millis(300);

/// A sample, with who it is of and when.
pub struct Taken {
    /// `Thread.getId()`, or 0 for a thread that runs no Java code. Before JDK 24, a CPU sample of a
    /// virtual thread has its carrier's.
    pub thread_id: i64,
    /// As [`crate::clock::ticks`]. Wall-clock ticks through which a thread did not run come as one
    /// sample, with the time of the last; a wait for a lock has the time of its end.
    pub ticks: u64,
    pub sample: Sample,
    pub amount: Amount,
}

#[derive(Default)]
pub struct Sink {
    /// Never locked by an application thread, nor across a call into the JVM.
    outlets: Mutex<Outlets>,
    /// The same holds for this, which is locked first.
    join: Mutex<SampleJoin<Amount>>,
}

#[derive(Default)]
struct Outlets {
    reported: Outlet,
    recordings: Vec<(u64, Outlet)>,
    last_id: u64,
}

#[derive(Default)]
struct Outlet {
    settings: Settings,
    stacks: Stacks,
}

impl Sink {
    /// Every sample passes through here, on a thread of ours, within about 100 ms of its time.
    pub fn submit(&self, samples: Vec<Taken>) {
        let (mut join, timescale) = (self.join.lock(), Timescale::now());
        for Taken { thread_id, ticks, sample, amount } in samples {
            join.push(thread_id as u64, timescale.nanos(ticks), sample, amount);
        }
        self.add(&mut join, clock::now_nanos());
    }

    /// The probes whose splits and thread states the samples carry.
    pub fn scope(&self) -> Arc<Scope> {
        self.join.lock().scope()
    }

    /// Adds the samples that those probes have caught up with, and says whether that is all of them.
    pub fn release(&self) -> bool {
        let mut join = self.join.lock();
        self.add(&mut join, clock::now_nanos());
        join.is_empty()
    }

    /// Adds every sample, before the outlets change.
    fn release_all(&self) {
        let give_up = Instant::now() + PROBE_PATIENCE;
        while !self.release() && Instant::now() < give_up {
            std::thread::sleep(PROBE_PATIENCE / 30);
        }
        self.add(&mut self.join.lock(), u64::MAX);
    }

    fn add(&self, join: &mut SampleJoin<Amount>, now: u64) {
        let Outlets { reported, recordings, .. } = &mut *self.outlets.lock();
        join.release(now, |sample, amount| {
            let outlets = recordings.iter_mut().map(|(_, outlet)| outlet).chain([&mut *reported]);
            outlets
                .filter(|outlet| outlet.settings.has(sample.kind))
                .for_each(|outlet| outlet.stacks.add(&sample, amount));
        });
    }

    pub(super) fn count_dropped(&self, kind: SampleKind, samples: u64) {
        self.each_outlet(|outlet| {
            outlet.stacks.count_dropped(if outlet.settings.has(kind) { samples } else { 0 })
        });
    }

    fn each_outlet(&self, visit: impl FnMut(&mut Outlet)) {
        let Outlets { reported, recordings, .. } = &mut *self.outlets.lock();
        recordings.iter_mut().map(|(_, outlet)| outlet).chain([reported]).for_each(visit);
    }

    /// Sets which kinds go to the reporters.
    pub(super) fn report(&self, settings: Settings) {
        self.release_all();
        self.outlets.lock().reported.settings = settings;
    }

    pub(super) fn take(&self) -> Stacks {
        self.release();
        std::mem::take(&mut self.outlets.lock().reported.stacks)
    }

    pub(super) fn open(&self, settings: Settings) -> u64 {
        self.release_all();
        let outlets = &mut *self.outlets.lock();
        outlets.last_id += 1;
        outlets.recordings.push((outlets.last_id, Outlet { settings, stacks: Stacks::default() }));
        outlets.last_id
    }

    pub(super) fn close(&self, id: u64) -> Stacks {
        self.release_all();
        let closed = self.outlets.lock().recordings.extract_if(.., |(open, _)| *open == id).next();
        closed.map(|(_, outlet)| outlet.stacks).unwrap_or_default()
    }
}
