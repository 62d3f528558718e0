//! `profiler`

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sandweft_collect::launch;
use sandweft_collect::sampler::{self, Settings};
use sandweft_jvm::Env;
use sandweft_model::control::Reply;
use sandweft_model::control::profiler::{Action, Kind, Profiler, Samples, View};
use sandweft_model::pattern::matches_wildcards;
use sandweft_model::{Config, Entry};
use sandweft_pipeline::encoder::Encoder;
use sandweft_pipeline::epoch_millis;
use sandweft_pipeline::identity::Identity;
use sandweft_pipeline::stacks::Stacks;
use serde_json::Value;

use super::jobs::end_others;
use crate::Session;

const USUAL_DURATION: Duration = Duration::from_secs(30);
const STARTED_DURATION: Duration = Duration::from_secs(86_400);
const NONE_STARTED: &str = "no profile has been started; `profiler start` starts one";

#[derive(Clone)]
pub struct Profile {
    kind: Kind,
    view: View,
    stacks: Stacks,
    began: u64,
    ended: u64,
}

/// What `profiler start` leaves for `profiler stop`.
pub enum Started {
    Sampling { job_id: u64, kind: Kind, began: u64 },
    Finished(Profile),
}

pub fn run(session: &mut Session, env: &mut Env, arguments: Profiler) -> Result<()> {
    match arguments.action {
        None => {
            let duration = arguments.duration.unwrap_or(USUAL_DURATION);
            let (profile, waited) = sample(session, env, arguments, |session| {
                session.notice("sampling; Ctrl-C ends it early").and_then(|()| session.pause(duration))
            })?;
            // However it ends, what was sampled until then is sent.
            send(session, env, profile).and(waited)
        }
        Some(Action::Start) => start(session, env, arguments),
        Some(Action::Stop) => stop(session, env, arguments.view),
        Some(Action::Status) => {
            let status = session.diagnosis.profile.lock().as_ref().map(Started::describe);
            session.notice(status.as_deref().unwrap_or(NONE_STARTED))
        }
    }
}

impl Started {
    fn describe(&self) -> String {
        let (kind, millis, state) = match self {
            Self::Sampling { kind, began, .. } => (kind, epoch_millis().saturating_sub(*began), "is running"),
            Self::Finished(Profile { kind, began, ended, .. }) => {
                (kind, ended.saturating_sub(*began), "has ended")
            }
        };
        let kind = format!("{kind:?}").to_lowercase();
        format!("the {kind} profile {state}, after {} s; `profiler stop -o FILE` takes it", millis / 1000)
    }
}

fn start(session: &mut Session, env: &mut Env, arguments: Profiler) -> Result<()> {
    let (slot, duration) = (&session.diagnosis.profile, arguments.duration.unwrap_or(STARTED_DURATION));
    match &mut *slot.lock() {
        Some(started) => bail!(started.describe()),
        vacant => {
            *vacant = Some(Started::Sampling {
                job_id: session.job.id,
                kind: arguments.kind,
                began: epoch_millis(),
            });
        }
    }
    let sampled = sample(session, env, arguments, |session| {
        session.notice("sampling; `profiler stop -o FILE` ends it and takes the profile")?;
        session.detach()?;
        session.pause(duration)
    });
    let (profile, waited) = sampled.inspect_err(|_| *slot.lock() = None)?;
    *slot.lock() = Some(Started::Finished(profile));
    waited
}

fn stop(session: &mut Session, env: &mut Env, view: View) -> Result<()> {
    let slot = &session.diagnosis.profile;
    let running = match *slot.lock() {
        Some(Started::Sampling { job_id, .. }) => Some(job_id),
        _ => None,
    };
    end_others(session, "ended by `profiler stop`", |job| Some(job.id) == running)?;
    let finished = slot.lock().take_if(|started| matches!(started, Started::Finished(_)));
    let Some(Started::Finished(kept)) = finished else { bail!(NONE_STARTED) };
    let mut profile = kept.clone();
    profile.view.threads |= view.threads;
    profile.view.include.extend(view.include);
    profile.view.exclude.extend(view.exclude);
    // If the client dies meanwhile, it can ask again.
    send(session, env, profile).inspect_err(|_| _ = slot.lock().get_or_insert(Started::Finished(kept)))
}

/// Samples for as long as `wait` takes, and gives its outcome too.
fn sample(
    session: &mut Session,
    env: &mut Env,
    Profiler { kind, interval, view, .. }: Profiler,
    wait: impl FnOnce(&mut Session) -> Result<()>,
) -> Result<(Profile, Result<()>)> {
    let wanted = settings(kind, interval.as_deref())?;
    let profiler = sampler::Profiler::shared(&session.diagnosis.weaving);
    let recording = profiler.record(env, wanted).map_err(|problem| anyhow!(problem))?;
    let began = epoch_millis();
    let told = match interval {
        Some(_) if wanted.or(recording.settings) != recording.settings => {
            session.notice("the interval that is in use already applies, not the one given")
        }
        _ => Ok(()),
    };
    let waited = told.and_then(|()| wait(session));
    let stacks = profiler.finish(env, recording);
    Ok((Profile { kind, view, stacks, began, ended: epoch_millis() }, waited))
}

/// The interval is read as the kind's option is.
fn settings(kind: Kind, interval: Option<&str>) -> Result<Settings> {
    let (option, usual) = kind.option();
    let interval = interval.unwrap_or(usual);
    ensure!(!interval.contains('$'), "--interval takes no variables");
    let (config, problems) = Config::resolve(&[Entry::option(option, interval)], &[], &[]);
    ensure!(problems.is_empty(), "--interval: {}", problems[0]);
    let settings = Settings { pauses: false, ..Settings::of(&config) };
    ensure!(settings != Settings::default(), "--interval must be above 0");
    Ok(settings)
}

fn send(session: &mut Session, env: &mut Env, profile: Profile) -> Result<()> {
    let Profile { kind, view, stacks, began, ended } = profile;
    if stacks.dropped() > 0 {
        session.notice(format!(
            "{} samples were dropped; sample less often, or for less long",
            stacks.dropped()
        ))?;
    }
    if stacks.is_empty() {
        return session.notice("no sample was taken in that time; sample for longer, or more often");
    }
    let (config, launch) = (Config::default(), launch::read(session.vm, env));
    let identity = Identity::detect(&launch, &config, &format!("{}-{began}", launch.pid), |_| None);
    let (mut sent, mut is_any_kept) = (Ok(()), false);
    let mut send = |batch: sandweft_model::record::Batch| {
        if sent.is_ok() {
            sent = viewed(batch.lines, &view).and_then(|lines| {
                is_any_kept |= !lines.is_empty();
                session.send(Reply::Profiler(Samples { kind, lines }))
            });
        }
    };
    stacks.report(&mut Encoder::new(&identity, &config, ended, &mut send), began);
    sent?;
    if is_any_kept {
        Ok(())
    } else {
        session.notice("-I and -X left no stack; a frame is matched whole, as in `*.Cart.*`")
    }
}

fn viewed(lines: String, view: &View) -> Result<String> {
    if *view == View::default() {
        return Ok(lines);
    }
    let mut kept = String::new();
    for line in lines.lines() {
        let mut sample: Value = serde_json::from_str(line)?;
        let thread = format!("[{}]", sample["threadName"].as_str().unwrap_or_default());
        let frames = sample["stacktrace"].as_array_mut().context("a sample has no stack")?;
        frames.extend(view.threads.then(|| thread.into()));
        let has_any = |patterns: &[String]| {
            let mut names = frames.iter().filter_map(Value::as_str);
            names.any(|name| patterns.iter().any(|pattern| matches_wildcards(pattern, name)))
        };
        if (view.include.is_empty() || has_any(&view.include)) && !has_any(&view.exclude) {
            kept += &format!("{sample}\n");
        }
    }
    Ok(kept)
}
