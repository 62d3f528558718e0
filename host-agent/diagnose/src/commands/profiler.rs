//! `profiler`

use anyhow::{Result, anyhow, ensure};
use sandweft_collect::launch;
use sandweft_collect::sampler::{self, Settings};
use sandweft_jvm::Env;
use sandweft_model::control::Reply;
use sandweft_model::control::profiler::{Kind, Profiler, Samples};
use sandweft_model::{Config, Entry};
use sandweft_pipeline::encoder::Encoder;
use sandweft_pipeline::epoch_millis;
use sandweft_pipeline::identity::Identity;
use sandweft_pipeline::stacks::Stacks;

use crate::Session;

pub fn run(
    session: &mut Session,
    env: &mut Env,
    Profiler { duration, kind, interval, .. }: Profiler,
) -> Result<()> {
    let wanted = settings(kind, interval.as_deref())?;
    let profiler = sampler::Profiler::shared(&session.diagnosis.weaving);
    let recording = profiler.record(env, wanted).map_err(|problem| anyhow!(problem))?;
    let began = epoch_millis();
    let notice = match interval {
        Some(_) if wanted.or(recording.settings) != recording.settings => {
            "sampling at the interval that is in use already, not the one given"
        }
        _ => "sampling; Ctrl-C ends it early",
    };
    // However it ends, what was sampled until then is sent.
    let waited = session.notice(notice).and_then(|()| session.pause(duration));
    let stacks = profiler.finish(env, recording);
    send(session, env, kind, stacks, began).and(waited)
}

/// The interval is read as the kind's option is.
fn settings(kind: Kind, interval: Option<&str>) -> Result<Settings> {
    let (option, usual) = kind.option();
    let interval = interval.unwrap_or(usual);
    // A read-only user may profile, and may not read the environment.
    ensure!(!interval.contains('$'), "--interval takes no variables");
    let (config, problems) = Config::resolve(&[Entry::option(option, interval)], &[], &[]);
    ensure!(problems.is_empty(), "--interval: {}", problems[0]);
    let settings = Settings { pauses: false, ..Settings::of(&config) };
    ensure!(settings != Settings::default(), "--interval must be above 0");
    Ok(settings)
}

fn send(session: &mut Session, env: &mut Env, kind: Kind, stacks: Stacks, began: u64) -> Result<()> {
    if stacks.dropped() > 0 {
        session.notice(format!(
            "{} samples were dropped; sample less often, or for less long",
            stacks.dropped()
        ))?;
    }
    if stacks.is_empty() {
        session.notice("no sample was taken in that time; sample for longer, or more often")?;
    }
    let (config, launch) = (Config::default(), launch::read(session.vm, env));
    let identity = Identity::detect(&launch, &config, &format!("{}-{began}", launch.pid), |_| None);
    let mut sent = Ok(());
    let mut send = |batch: sandweft_model::record::Batch| {
        if sent.is_ok() {
            sent = session.send(Reply::Profiler(Samples { kind, lines: batch.lines }));
        }
    };
    stacks.report(&mut Encoder::new(&identity, &config, epoch_millis(), &mut send), began);
    sent
}
