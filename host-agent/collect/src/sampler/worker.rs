//! The samplers' threads: they work on a schedule, and hand over what they hold when asked.

use std::time::Instant;

use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use parking_lot::Mutex;
use sandweft_jvm::{Env, Result, Vm, caught};

use crate::{THREAD_PREFIX, calls, own_cost};

pub trait Job: Send + 'static {
    /// When [`Self::run`] is next due.
    fn due(&self) -> Instant;
    fn run(&mut self, env: &mut Env) -> Result<()>;
    /// Submits every sample that has been taken.
    fn flush(&mut self, env: &mut Env) -> Result<()>;
}

/// Its thread ends when it is dropped.
pub struct Worker {
    /// The thread drops each sender that it gets once it has flushed.
    requests: Sender<Sender<()>>,
}

impl Worker {
    pub fn start(vm: Vm, env: &mut Env, name: &str, job: impl Job) -> Result<Self> {
        let (requests, received) = channel::bounded(4);
        vm.spawn(env, &format!("{THREAD_PREFIX}{name}"), move |env| {
            calls::suppressed(|| serve(env, job, &received))
        })?;
        Ok(Self { requests })
    }
}

fn serve(env: &mut Env, mut job: impl Job, requests: &Receiver<Sender<()>>) {
    let mut meter = own_cost::Meter::start();
    loop {
        let outcome = match requests.recv_deadline(job.due()) {
            Ok(_done) => caught(env, |env| job.flush(env)),
            Err(RecvTimeoutError::Timeout) => caught(env, |env| job.run(env)),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if let Err(error) = outcome {
            log::debug!("a round of sampling failed: {error}");
        }
        meter.charge();
    }
}

#[derive(Default)]
pub struct Workers {
    pub wall: Mutex<Option<Worker>>,
    pub namer: Mutex<Option<Worker>>,
}

impl Workers {
    pub fn flush(&self, deadline: Instant) {
        let (done, waiting) = channel::bounded(0);
        for worker in [&self.wall, &self.namer] {
            worker.lock().iter().for_each(|worker| _ = worker.requests.try_send(done.clone()));
        }
        drop(done);
        let _ = waiting.recv_deadline(deadline);
    }
}
