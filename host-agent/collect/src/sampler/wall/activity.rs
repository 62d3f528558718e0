//! Finds the threads that have run since the last tick, without reading every thread's clock.
//!
//! The process's CPU clock is the sum of its threads' clocks. So while the few threads that have run
//! lately account for all that it gained, the others cannot have run, and are not asked.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use rustix::time::ClockId;

use super::running_total::RunningTotal;
use crate::{clock, os_threads};

/// Our own clock moves about this far between being read and being summed by the kernel. Waking a
/// thread costs it more, and what is missed adds up until it shows.
const NOISE_NANOS: i64 = 1500;
/// All clocks are read this often whatever the sum says, in case noise has hidden something.
const SWEEP_PERIOD: Duration = Duration::from_secs(5);
/// Listing the threads costs more than reading their clocks.
const LISTING_PERIOD: Duration = Duration::from_secs(1);

struct Watched {
    nanos: u64,
    /// It rests once it has not run for this many more ticks.
    ticks_left: usize,
    patience: usize,
}

/// By the kernel's thread id. It must stay on one thread, which it leaves out.
#[derive(Default)]
pub struct Activity {
    /// Read at each tick.
    watched: HashMap<i32, Watched>,
    resting: HashMap<i32, u64>,
    resting_nanos: u64,
    /// The process's CPU time that belongs to no thread known here, such as that of threads that have ended.
    unowned_nanos: i64,
    process_nanos: u64,
    running_total: RunningTotal,
    swept_at: Option<Instant>,
    listed_at: Option<Instant>,
}

#[derive(Default)]
pub struct Changes {
    pub ran: Vec<i32>,
    /// False if it is certain that no thread ran but those in `ran`, not even a new one.
    pub is_in_doubt: bool,
}

impl Activity {
    /// Has the next poll read this thread's clock. The sum lags for a thread that is running right now.
    pub fn watch(&mut self, os_id: i32) {
        if let Some(watched) = self.watched.get_mut(&os_id) {
            watched.ticks_left = watched.ticks_left.max(1);
        } else if let Some(nanos) = self.resting.remove(&os_id) {
            self.resting_nanos -= nanos;
            self.watched.insert(os_id, Watched { nanos, ticks_left: 1, patience: 1 });
        } else if let Some(nanos) = os_threads::cpu_nanos(os_id).filter(|_| os_id != os_threads::current()) {
            self.watched.insert(os_id, Watched { nanos, ticks_left: 1, patience: 1 });
        }
    }

    pub fn poll(&mut self, now: Instant) -> Changes {
        let mut changes = Changes::default();
        let is_due = |last: Option<Instant>, period| last.is_none_or(|last| now - last >= period);
        let expected = self.unowned_nanos;
        let is_explained = |unowned: i64| unowned.abs_diff(expected) <= NOISE_NANOS as u64;
        let mut unowned = self.read_watched(&mut changes.ran);
        if !is_explained(unowned) {
            // An interrupt between the readings inflates the sum.
            unowned = unowned.min(self.read_watched(&mut changes.ran));
        }
        self.unowned_nanos = expected.min(unowned);
        if !is_explained(unowned) || is_due(self.swept_at, SWEEP_PERIOD) {
            changes.is_in_doubt = true;
            self.swept_at = Some(now);
            // Read after the sum, so a thread that runs meanwhile leaves doubt, and does not hide.
            self.unowned_nanos = unowned - self.read_resting(&mut changes.ran);
            if !is_explained(self.unowned_nanos) && is_due(self.listed_at, LISTING_PERIOD) {
                self.listed_at = Some(now);
                self.add_unknown();
            }
        }
        self.let_rest();
        self.running_total.review(now, self.process_nanos, self.resting.len());
        changes
    }

    /// Returns what is left of the process's clock without the clocks of all known threads.
    fn read_watched(&mut self, ran: &mut Vec<i32>) -> i64 {
        let mut sum = self.resting_nanos;
        self.watched.retain(|&os_id, watched| {
            let Some(nanos) = os_threads::cpu_nanos(os_id) else { return false };
            if nanos != std::mem::replace(&mut watched.nanos, nanos) {
                watched.ticks_left = watched.patience + 1;
                ran.push(os_id);
            }
            sum += nanos;
            true
        });
        sum += clock::nanos(ClockId::ThreadCPUTime);
        self.process_nanos = clock::nanos(ClockId::ProcessCPUTime);
        self.process_nanos as i64 - sum as i64
    }

    /// Returns how much the sum of their clocks has changed.
    fn read_resting(&mut self, ran: &mut Vec<i32>) -> i64 {
        // Watching a thread for this many ticks costs as much as having to find it once more.
        let patience = self.resting.len();
        let mut change = 0;
        self.resting.retain(|&os_id, &mut before| {
            let nanos = os_threads::cpu_nanos(os_id);
            if nanos != Some(before) {
                self.resting_nanos -= before;
                change += nanos.unwrap_or(0) as i64 - before as i64;
                self.watched
                    .extend(nanos.map(|nanos| (os_id, Watched { nanos, ticks_left: patience, patience })));
                ran.push(os_id);
            }
            nanos == Some(before)
        });
        change
    }

    /// The JVM's own threads are not sampled, but they are in the sum.
    fn add_unknown(&mut self) {
        for os_id in os_threads::all() {
            if !self.resting.contains_key(&os_id) {
                self.watch(os_id);
            }
        }
    }

    fn let_rest(&mut self) {
        self.watched.retain(|&os_id, watched| {
            let Some(ticks_left) = watched.ticks_left.checked_sub(1) else {
                self.resting_nanos += watched.nanos;
                self.resting.insert(os_id, watched.nanos);
                return false;
            };
            watched.ticks_left = ticks_left;
            true
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    #[test]
    fn a_resting_thread_that_ran_between_two_polls_is_found() {
        let ((wake, woken), (reply, replies)) = (channel::<()>(), channel());
        let sleeper = std::thread::spawn(move || {
            woken.iter().for_each(|()| reply.send(os_threads::current()).unwrap())
        });
        let run = || wake.send(()).map(|()| replies.recv().unwrap()).unwrap();
        let (os_id, mut activity) = (run(), Activity::default());
        activity.watch(os_id);
        for _ in 0..20 {
            while !activity.resting.contains_key(&os_id) {
                activity.poll(Instant::now());
            }
            // The kernel adds a thread's time to the sum as the thread goes back to sleep.
            let before = activity.resting[&os_id];
            run();
            while os_threads::cpu_nanos(os_id).unwrap() < before + 4 * NOISE_NANOS as u64 {
                run();
            }
            assert!(activity.poll(Instant::now()).ran.contains(&os_id));
        }
        drop(wake);
        sleeper.join().unwrap();
    }
}
