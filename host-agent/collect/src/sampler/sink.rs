//! Where samples of every kind are added up.

use parking_lot::Mutex;
use sandweft_pipeline::stacks::{Amount, Sample, SampleKind, Stacks};

use super::Settings;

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
        self.add(&samples);
    }

    fn add(&self, samples: &[Taken]) {
        self.each_outlet(|outlet| {
            for taken in samples.iter().filter(|taken| outlet.settings.has(taken.sample.kind)) {
                outlet.stacks.add(&taken.sample, taken.amount);
            }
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
        self.outlets.lock().reported.settings = settings;
    }

    pub(super) fn take(&self) -> Stacks {
        std::mem::take(&mut self.outlets.lock().reported.stacks)
    }

    pub(super) fn open(&self, settings: Settings) -> u64 {
        let outlets = &mut *self.outlets.lock();
        outlets.last_id += 1;
        outlets.recordings.push((outlets.last_id, Outlet { settings, stacks: Stacks::default() }));
        outlets.last_id
    }

    pub(super) fn close(&self, id: u64) -> Stacks {
        let closed = self.outlets.lock().recordings.extract_if(.., |(open, _)| *open == id).next();
        closed.map(|(_, outlet)| outlet.stacks).unwrap_or_default()
    }
}
