//! Probes' own threads stay out of the JVM, so that they can finish without it. This one goes there for them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, RecvTimeoutError, Sender};
use sandweft_collect::probes::Capture;
use sandweft_collect::{THREAD_PREFIX, calls};
use sandweft_jvm::objects::{Identities, Objects};
use sandweft_jvm::{Env, Result, Vm};

const SWEEP_INTERVAL: Duration = Duration::from_millis(200);
/// A sweep can miss a collection of old objects only, so now and then one looks at every identity anyway.
const THOROUGH_INTERVAL: Duration = Duration::from_secs(10);
/// The JVM may be stuck, and the last records matter more than the last leaks.
const LAST_SWEEP_PATIENCE: Duration = Duration::from_millis(250);

enum Errand {
    Unweave(Arc<Capture>),
    /// A thorough one, after which the sender is dropped.
    Sweep(Sender<()>),
}

#[derive(Clone)]
pub struct Errands(Sender<Errand>);

impl Errands {
    pub fn start(vm: Vm, env: &mut Env) -> Result<Self> {
        let (sender, errands) = channel::unbounded();
        vm.spawn(env, &format!("{THREAD_PREFIX}probes"), move |env| {
            let mut last_thorough = Instant::now();
            calls::suppressed(|| {
                loop {
                    let asker = match errands.recv_timeout(SWEEP_INTERVAL) {
                        Ok(Errand::Unweave(capture)) => {
                            unweave(env, &capture);
                            continue;
                        }
                        Ok(Errand::Sweep(asker)) => Some(asker),
                        Err(RecvTimeoutError::Timeout) => None,
                        Err(RecvTimeoutError::Disconnected) => return,
                    };
                    let is_thorough = asker.is_some() || last_thorough.elapsed() >= THOROUGH_INTERVAL;
                    if is_thorough {
                        last_thorough = Instant::now();
                    }
                    let _ = Objects::with(vm, env, |objects| Identities::sweep_all(objects, is_thorough));
                }
            })
        })?;
        Ok(Self(sender))
    }

    pub fn unweave(&self, capture: Arc<Capture>) {
        let _ = self.0.send(Errand::Unweave(capture));
    }

    /// Finds the objects that have been collected by now.
    pub fn sweep(&self, deadline: Instant) {
        let (asker, done) = channel::bounded(0);
        let _ = self.0.send(Errand::Sweep(asker));
        let _ = done.recv_deadline(deadline.min(Instant::now() + LAST_SWEEP_PATIENCE));
    }
}

pub fn unweave(env: &mut Env, capture: &Capture) {
    if let Err(error) = capture.stop(env) {
        log::error!("a probe's hooks are silent, but could not be taken out: {error}");
    }
}
