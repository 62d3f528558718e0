//! `jobs` and `kill`

use std::time::Duration;

use anyhow::{Result, ensure};
use sandweft_model::control::Reply;
use sandweft_model::control::jobs::{JobList, Kill};

use crate::Session;
use crate::jobs::Job;

const PATIENCE: Duration = Duration::from_secs(30);

pub fn list(session: &mut Session) -> Result<()> {
    let running = session.diagnosis.jobs.running();
    let others = running.iter().filter(|job| job.id != session.job.id);
    session.send(Reply::Jobs(JobList { jobs: others.map(|job| job.info()).collect() }))
}

pub fn kill(session: &mut Session, Kill { job: id }: Kill) -> Result<()> {
    let exists = id != session.job.id && session.diagnosis.jobs.running().iter().any(|job| job.id == id);
    ensure!(exists, "there is no job {id}; `jobs` lists those that are running");
    end_others(session, "ended by `kill`", |job| job.id == id)
}

/// Ends the chosen commands, and waits until they have cleaned up.
pub fn end_others(session: &Session, reason: &'static str, is_chosen: impl Fn(&Job) -> bool) -> Result<()> {
    let left = session.diagnosis.jobs.end(reason, PATIENCE, |job| job.id != session.job.id && is_chosen(job));
    let obstacles = left.iter().map(|job| {
        job.obstacle().unwrap_or_else(|| {
            format!("job {} is inside a call to the JVM, and ends when that returns", job.id)
        })
    });
    ensure!(left.is_empty(), obstacles.collect::<Vec<_>>().join("; "));
    Ok(())
}
