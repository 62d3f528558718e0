//! The set of running reporters. Each has its own thread, store and queue, so none can hold up another.

mod guest;
mod mailbox;
mod status;
mod worker;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use sandweft_model::record::{Batch, PluginHealth, RecordKind};
use sandweft_model::{Config, Problem};

pub(crate) use self::guest::rehearse;
use self::mailbox::Mailbox;
use crate::code::component::{World, read_plugin, sha256};
use crate::lock;
use crate::plugin::{self, Plugin, Purpose};
use crate::sandbox::{Sandbox, spawn_guest_thread};
use crate::spec::{Source, Spec};

/// How long a reporter that a reload removes has to deliver what it still holds.
const RETIREMENT: Duration = Duration::from_secs(60);

pub struct Reporters {
    sandbox: Sandbox,
    roster: Mutex<Roster>,
    reconfiguring: Mutex<()>,
}

#[derive(Default)]
struct Roster {
    active: Vec<Arc<Mailbox>>,
    retiring: Vec<Arc<Mailbox>>,
    /// ProcessInfo is made once, so it is kept for the reporters that a reload adds.
    process_info: Vec<Arc<Batch>>,
    is_closed: bool,
}

/// What a reload does to one of the reporters that it names.
enum Change {
    Keep(Arc<Mailbox>),
    Replace(Arc<Mailbox>, Plugin),
    Add(Plugin),
}

impl Reporters {
    /// Returns at once. A reporter that cannot start says so in the log, and the others run.
    pub fn start(sandbox: &Sandbox, config: &Config) -> Self {
        let start = |name: &String| {
            let started = Spec::new(sandbox, config, name, World::Reporter).and_then(|spec| {
                let sandbox = sandbox.clone();
                spawn(spec.clone(), move || Plugin::load(&sandbox, spec, Purpose::Run))
            });
            started.inspect_err(|error| log_failed_start(name, error)).ok()
        };
        let roster =
            Roster { active: config.reporters.iter().filter_map(start).collect(), ..Roster::default() };
        Self { sandbox: sandbox.clone(), roster: Mutex::new(roster), reconfiguring: Mutex::default() }
    }

    /// Queues a batch for every reporter that may see it. It never waits for one.
    pub fn submit(&self, batch: Arc<Batch>) {
        let mut roster = lock(&self.roster);
        if batch.count > 0 && !roster.is_closed {
            roster.active.iter().for_each(|mailbox| mailbox.submit(&batch));
            if batch.kind == RecordKind::ProcessInfo {
                roster.process_info.push(batch);
            }
        }
    }

    /// As [`Self::submit`], but first lets each reporter that keeps up make room, until the given time. So a
    /// report that is larger than a queue arrives whole, and takes no more memory.
    pub fn submit_paced(&self, batch: Arc<Batch>, until: Instant) {
        let active = lock(&self.roster).active.clone();
        active.iter().for_each(|mailbox| mailbox.await_room(&batch, until));
        self.submit(batch);
    }

    pub fn health(&self) -> Vec<PluginHealth> {
        lock(&self.roster).active.iter().map(|mailbox| mailbox.state().health.clone()).collect()
    }

    /// Lets all reporters deliver what they hold until the deadline, and logs what each one lost.
    pub fn close(&self, deadline: Instant) {
        Self::close_all([self].into_iter(), deadline);
    }

    /// As [`Self::close`], for several sets side by side.
    pub fn close_all<'a>(sets: impl Iterator<Item = &'a Self>, deadline: Instant) {
        let closing: Vec<_> = sets.flat_map(|set| set.begin_closing(deadline)).collect();
        closing.iter().for_each(|mailbox| mailbox.await_finish(deadline));
    }

    fn begin_closing(&self, deadline: Instant) -> Vec<Arc<Mailbox>> {
        let mut roster = lock(&self.roster);
        roster.is_closed = true;
        let all = [roster.active.as_slice(), &roster.retiring].concat();
        all.iter().for_each(|mailbox| mailbox.close_by(deadline));
        all
    }

    /// Moves to the reporters of a new config, or on any problem changes nothing. A reporter that stays
    /// keeps its queue. This waits while changed plugins are compiled and rehearsed; `submit` does not.
    pub fn reconfigure(&self, config: &Config) -> Result<(), Vec<Problem>> {
        let _reconfiguring = lock(&self.reconfiguring);
        let (mut changes, mut problems) = (Vec::new(), Vec::new());
        for name in &config.reporters {
            match self.plan(config, name) {
                Ok(change) => changes.push(change),
                Err(error) => problems.push(plugin::problem(name, &error)),
            }
        }
        let mut roster = lock(&self.roster);
        if roster.is_closed {
            problems.push(Problem::new("the reporters are closed"));
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let Roster { active, retiring, process_info, .. } = &mut *roster;
        retiring.retain(|mailbox| !mailbox.state().is_finished);
        for mailbox in active.drain(..).filter(|old| !config.reporters.contains(&old.state().spec.name)) {
            mailbox.close_by(Instant::now() + RETIREMENT);
            retiring.push(mailbox);
        }
        active.extend(changes.into_iter().filter_map(|change| match change {
            Change::Keep(mailbox) => Some(mailbox),
            Change::Replace(mailbox, plugin) => {
                mailbox.replace(plugin);
                Some(mailbox)
            }
            Change::Add(plugin) => {
                let name = plugin.spec.name.clone();
                spawn(plugin.spec.clone(), || Ok(plugin))
                    .inspect(|mailbox| process_info.iter().for_each(|batch| mailbox.submit(batch)))
                    .inspect_err(|error| log_failed_start(&name, error))
                    .ok()
            }
        }));
        Ok(())
    }

    fn plan(&self, config: &Config, name: &str) -> Result<Change> {
        let spec = Spec::new(&self.sandbox, config, name, World::Reporter)?;
        let is_it = |mailbox: &&Arc<Mailbox>| {
            let state = mailbox.state();
            state.spec.name == name && !state.is_finished
        };
        let running = lock(&self.roster).active.iter().find(is_it).cloned();
        let prepare = |spec| self.sandbox.rehearse_reporter(spec, Purpose::Run);
        let Some(mailbox) = running else { return prepare(spec).map(Change::Add) };
        let digest = match &spec.source {
            Source::Bundled => None,
            Source::File { path, .. } => {
                Some(read_plugin(path).map(|bytes| sha256(&bytes)).unwrap_or_default())
            }
        };
        let state = mailbox.state();
        let is_unchanged = state.spec == spec && state.sha256 == digest;
        drop(state);
        Ok(if is_unchanged { Change::Keep(mailbox) } else { Change::Replace(mailbox, prepare(spec)?) })
    }
}

impl Drop for Reporters {
    fn drop(&mut self) {
        self.begin_closing(Instant::now() + RETIREMENT);
    }
}

fn spawn(spec: Spec, load: impl FnOnce() -> Result<Plugin> + Send + 'static) -> Result<Arc<Mailbox>> {
    let name = spec.name.clone();
    let mailbox = Arc::new(Mailbox::new(spec)?);
    let shared = mailbox.clone();
    spawn_guest_thread(&name, move || worker::run(&shared, load))?;
    Ok(mailbox)
}

fn log_failed_start(name: &str, error: &anyhow::Error) {
    log::error!("{}; it gets no records", plugin::problem(name, error));
}
