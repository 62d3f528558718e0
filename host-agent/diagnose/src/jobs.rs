//! The commands that are running, in the foreground or not, and the means to end them.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::{Condvar, Mutex};
use sandweft_model::control::jobs::JobInfo;

use crate::commands::trace::Tracer;
use crate::following::CommandAdvisor;
use crate::output::SLICE;

const MAX_JOBS: usize = 32;
pub const JVM_IS_EXITING: &str = "the JVM is exiting";

/// The error with which a command unwinds when it has been asked to end. That is not a failure.
#[derive(Debug)]
pub struct Ended(pub Option<&'static str>);

impl fmt::Display for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.unwrap_or("interrupted"))
    }
}

impl std::error::Error for Ended {}

pub struct Job {
    pub id: u64,
    command: String,
    started: Instant,
    pub file: OnceLock<String>,
    /// For a command that weaves.
    pub advisors: OnceLock<Vec<Arc<CommandAdvisor>>>,
    /// For a trace, which another may add to.
    pub tracer: OnceLock<Weak<Tracer>>,
    end_reason: OnceLock<&'static str>,
    /// Why it cannot end, although it has been asked to.
    obstacle: Mutex<Option<String>>,
    is_orphan: AtomicBool,
}

impl Job {
    pub fn check(&self) -> Result<(), Ended> {
        self.end_reason.get().map_or(Ok(()), |&reason| Err(Ended(Some(reason))))
    }

    pub fn ask_to_end(&self, reason: &'static str) {
        let _ = self.end_reason.set(reason);
    }

    /// Takes the method that holds it and what that is doing, and gives the whole sentence.
    pub fn set_obstacle(&self, place: &str) -> String {
        let Self { id, command, .. } = self;
        let obstacle =
            format!("job {id} ({command}) is inside {place}; its thread ends when that call returns");
        self.obstacle.lock().insert(obstacle).clone()
    }

    pub fn obstacle(&self) -> Option<String> {
        self.obstacle.lock().clone()
    }

    /// Whether the agent has stopped, so that nobody can ask about it any more.
    pub fn is_orphan(&self) -> bool {
        self.is_orphan.load(Relaxed)
    }

    pub fn info(&self) -> JobInfo {
        JobInfo {
            job_id: self.id,
            command: self.command.clone(),
            running_seconds: self.started.elapsed().as_secs(),
            file: self.file.get().cloned(),
        }
    }
}

#[derive(Default)]
pub struct Jobs {
    table: Mutex<Table>,
    one_left: Condvar,
}

#[derive(Default)]
struct Table {
    running: Vec<Arc<Job>>,
    is_closed: bool,
}

impl Jobs {
    /// `is_urgent` admits a command even at the limit: those that end others are the way back under it.
    pub fn add(&self, command: String, is_urgent: bool) -> Result<Arc<Job>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let mut table = self.table.lock();
        ensure!(!table.is_closed, "the agent is stopping; try again");
        ensure!(
            is_urgent || table.running.len() < MAX_JOBS,
            "{MAX_JOBS} commands are running already; see `jobs`, and end some with `kill` or `reset`"
        );
        let (id, started) = (NEXT_ID.fetch_add(1, Relaxed), Instant::now());
        let job = Arc::new(Job {
            id,
            command,
            started,
            file: OnceLock::new(),
            advisors: OnceLock::new(),
            tracer: OnceLock::new(),
            end_reason: OnceLock::new(),
            obstacle: Mutex::default(),
            is_orphan: AtomicBool::new(false),
        });
        table.running.push(job.clone());
        Ok(job)
    }

    pub fn remove(&self, job: &Job) {
        self.table.lock().running.retain(|other| other.id != job.id);
        self.one_left.notify_all();
    }

    pub fn running(&self) -> Vec<Arc<Job>> {
        self.table.lock().running.clone()
    }

    pub fn close(&self) {
        let mut table = self.table.lock();
        table.is_closed = true;
        table.running.iter().for_each(|job| job.is_orphan.store(true, Relaxed));
    }

    /// Asks the chosen jobs to end, and gives those that cannot, or have not done so in time.
    pub fn end(
        &self,
        reason: &'static str,
        patience: Duration,
        is_chosen: impl Fn(&Job) -> bool,
    ) -> Vec<Arc<Job>> {
        let (asked, mut table) = (Instant::now(), self.table.lock());
        let mut left: Vec<_> = table.running.iter().filter(|job| is_chosen(job)).cloned().collect();
        left.iter().for_each(|job| job.ask_to_end(reason));
        while left.iter().any(|job| job.obstacle().is_none()) && asked.elapsed() < patience {
            self.one_left.wait_for(&mut table, SLICE);
            left.retain(|job| table.running.iter().any(|other| other.id == job.id));
        }
        left
    }
}
