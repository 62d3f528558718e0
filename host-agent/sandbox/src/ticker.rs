//! Advances the engine's epoch while calls run, which makes guests check their deadlines.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(20);

pub(crate) struct Ticker {
    calls: Arc<AtomicUsize>,
    thread: Thread,
}

/// Keeps the ticker going.
pub(crate) struct Ticking<'a>(&'a Ticker);

impl Ticker {
    const STOPPED: usize = usize::MAX;

    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let calls = Arc::new(AtomicUsize::new(0));
        let running = calls.clone();
        let thread = thread::Builder::new().name("sandweft-epoch".into()).spawn(move || {
            loop {
                match running.load(Ordering::Acquire) {
                    0 => thread::park(),
                    Self::STOPPED => return,
                    _ => {
                        thread::sleep(TICK);
                        engine.increment_epoch();
                    }
                }
            }
        })?;
        Ok(Self { calls, thread: thread.thread().clone() })
    }

    pub fn during_call(&self) -> Ticking<'_> {
        self.calls.fetch_add(1, Ordering::AcqRel);
        self.thread.unpark();
        Ticking(self)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, Ordering::AcqRel);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.calls.store(Self::STOPPED, Ordering::Release);
        self.thread.unpark();
    }
}
