//! The application's side of a probe: it weaves the probe's interceptions and copies the values that
//! they name into lanes, from which the probe's own thread takes them later.

mod allowance;
mod captor;
mod lanes;
mod matching;
mod recorder;
mod stacks;
mod turns;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam::channel::{self, Receiver};
use sandweft_jvm::{Env, Result};
use sandweft_model::interception::{Interception, Reach};
use sandweft_pipeline::probes::{Feed, hide_foreign_frames};

use self::matching::Matcher;
use self::recorder::Recorder;
use crate::clock::Timescale;
use crate::weaving::Weaving;

pub struct CaptureSpec {
    /// They have passed [`Reach::check`].
    pub interceptions: Vec<Interception>,
    pub reach: Reach,
    /// Whether a thread's outermost entry carries the thread's name.
    pub thread_names: bool,
    /// The share of one CPU that the hooks may take from application threads. Past it they switch off.
    pub time_share: Option<f64>,
}

/// Totals since the capture started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CaptureStats {
    pub dropped_calls: u64,
    /// Values that were captured as null because their expression failed.
    pub failed_values: u64,
    /// The first of those failures. It may name classes outside a tenant's reach: show it to the operator only.
    pub first_failure: Option<String>,
    /// Once this is set, only [`Capture::stop`] takes the rest of the hooks' cost away.
    pub switched_off: bool,
}

pub struct Capture {
    weaving: Arc<Weaving>,
    matcher: Arc<Matcher>,
    recorder: Arc<Recorder>,
    pressure: Receiver<()>,
}

impl Capture {
    /// A `predecessor` is stopped by the same weave, so that no call falls between the two.
    pub fn start(
        weaving: &Arc<Weaving>,
        env: &mut Env,
        spec: CaptureSpec,
        predecessor: Option<&Self>,
    ) -> Result<Self> {
        let (request_drain, pressure) = channel::bounded(1);
        let recorder = Arc::new(Recorder::new(weaving.vm(), &spec, request_drain));
        let matcher = Arc::new(Matcher::new(weaving.vm(), spec, recorder.clone()));
        weaving.replace(env, predecessor.map(|old| old.matcher.clone() as _), Some(matcher.clone()))?;
        predecessor.inspect(|old| old.matcher.close());
        Ok(Self { weaving: weaving.clone(), matcher, recorder, pressure })
    }

    /// Silences the hooks and takes them out. Calls that are open get no exit. What was captured can still be drained.
    pub fn stop(&self, env: &mut Env) -> Result<()> {
        self.matcher.close();
        self.weaving.replace(env, Some(self.matcher.clone()), None)
    }

    /// Returns early if the lanes are filling up.
    pub fn wait(&self, timeout: Duration) {
        let _ = self.pressure.recv_timeout(timeout);
    }

    /// Ends a [`Self::wait`], now or the next time.
    pub fn wake(&self) {
        self.recorder.lanes.request_drain();
    }

    /// Hands over all that was captured. Needs no JVM. It says false if a thread was held up while writing,
    /// whose events then come with the next drain.
    pub fn drain(&self, feed: &mut Feed) -> bool {
        // Taken first, so that an object's events come before word of its end.
        feed.collected(self.recorder.identities.take_collected());
        let timescale = Timescale::now();
        self.recorder.lanes.drain(|log| {
            log.stacks.iter_mut().for_each(|(stack, _)| hide_foreign_frames(stack, &self.matcher.reach));
            feed.take(log, |ticks| timescale.nanos(ticks));
        })
    }

    pub fn stats(&self) -> CaptureStats {
        CaptureStats {
            dropped_calls: self.recorder.lanes.dropped_calls(),
            failed_values: self.recorder.failed_values.load(Relaxed),
            first_failure: self.recorder.first_failure.get().cloned(),
            switched_off: self.recorder.allowance.is_spent(),
        }
    }
}
