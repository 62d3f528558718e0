//! `stop`

use anyhow::{Context, Result};
use sandweft_jvm::Env;

use super::jobs::end_others;
use crate::Session;

pub fn run(session: &mut Session, env: &mut Env) -> Result<()> {
    session.diagnosis.jobs.close();
    session.diagnosis.host.stop(env);
    // Two of these at once must not wait for each other.
    end_others(session, "ended by `stop`", |job| job.info().command != "stop").context("stopped all else")?;
    session.notice("stopped")
}
