//! The commands that are running, in the foreground or not, and the means to end them.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::{Condvar, Mutex};
use sandweft_model::control::jobs::JobInfo;

use crate::following::CommandAdvisor;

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
    pub advisor: OnceLock<Arc<CommandAdvisor>>,
    end_reason: OnceLock<&'static str>,
}

impl Job {
    pub fn check(&self) -> Result<(), Ended> {
        self.end_reason.get().map_or(Ok(()), |&reason| Err(Ended(Some(reason))))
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
            advisor: OnceLock::new(),
            end_reason: OnceLock::new(),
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
        self.table.lock().is_closed = true;
    }

    /// Asks the chosen jobs to end, and gives the ids of those that have not done so in time.
    pub fn end(
        &self,
        reason: &'static str,
        patience: Duration,
        is_chosen: impl Fn(&Job) -> bool,
    ) -> Vec<u64> {
        let mut table = self.table.lock();
        let chosen = table.running.iter().filter(|job| is_chosen(job));
        let mut left: Vec<u64> =
            chosen.inspect(|job| _ = job.end_reason.set(reason)).map(|job| job.id).collect();
        let any_left = |table: &mut Table| {
            left.retain(|&id| table.running.iter().any(|job| job.id == id));
            !left.is_empty()
        };
        self.one_left.wait_while_for(&mut table, any_left, patience);
        left
    }
}
