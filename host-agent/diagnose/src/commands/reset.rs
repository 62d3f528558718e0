//! `reset`. Weaving lasts only as long as its command, so to take it out is to end the command.

use std::collections::BTreeSet;

use anyhow::{Error, Result};
use sandweft_model::control::Reply;
use sandweft_model::control::calls::Reset;
use sandweft_model::control::hits::Restored;
use sandweft_model::control::names::NamePattern;

use super::jobs::end_others;
use crate::Session;

pub fn run(session: &mut Session, Reset { class, regex }: Reset) -> Result<()> {
    let pattern = class.map(|class| NamePattern::new(&class, regex)).transpose().map_err(Error::msg)?;
    let (mut ids, mut classes) = (Vec::new(), BTreeSet::new());
    for job in session.diagnosis.jobs.running() {
        let Some(advisors) = job.advisors.get() else { continue };
        let woven: Vec<_> = advisors.iter().flat_map(|advisor| advisor.woven_classes()).collect();
        if pattern.as_ref().is_none_or(|pattern| woven.iter().any(|name| pattern.matches(name))) {
            ids.push(job.id);
            classes.extend(woven);
        }
    }
    end_others(session, "ended by `reset`", |job| ids.contains(&job.id))?;
    session.send(Reply::Reset(Restored { job_ids: ids, class_count: classes.len() }))
}
