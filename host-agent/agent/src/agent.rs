//! The life of profiling: it starts, takes a config any number of times, and finishes with the JVM or at
//! `stop`, after which it can start afresh.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam::channel::{self, RecvTimeoutError, Sender};
use parking_lot::Mutex;
use sandweft_collect::calls::rules::Rules;
use sandweft_collect::sampler::{self, Profiler};
use sandweft_collect::weaving::{Advisor, Weaving};
use sandweft_collect::{THREAD_PREFIX, calls};
use sandweft_jvm::{Env, Vm};
use sandweft_model::{Config, Problem};
use sandweft_sandbox::{ConfigWatcher, Loaded, Reporters, Sandbox};

use crate::probes::Probes;
use crate::reporting::{Reporting, Sources};
use crate::{hooks_class, weaving};

const CONFIG_POLL: Duration = Duration::from_secs(1);

/// Held only to read or change the value.
static AGENT: Mutex<Option<Arc<Agent>>> = Mutex::new(None);
/// Held throughout a start or a stop.
static CHANGING: Mutex<()> = Mutex::new(());

pub struct Agent {
    vm: Vm,
    sandbox: Sandbox,
    reporters: Arc<Reporters>,
    weaving: Arc<Weaving>,
    probes: Arc<Probes>,
    reporting: Reporting,
    /// Held across calls into the JVM, so finishing never takes it.
    applied: Mutex<Applied>,
    shutdown_timeout: Mutex<Duration>,
    finished: AtomicBool,
}

/// The config in force, and what runs because of it.
#[derive(Default)]
struct Applied {
    config: Arc<Config>,
    rules: Option<Arc<Rules>>,
    /// Dropping it ends the thread that watches `configFile`.
    watcher: Option<Sender<()>>,
    is_stopped: bool,
}

/// What a problem in the options leads to.
#[derive(Clone, Copy)]
pub enum OnProblem {
    /// Nobody is there to try again, as at launch: the sound options apply.
    Log,
    Refuse,
}

/// Starts the agent, or replaces the options of the one that runs.
pub fn start(vm: Vm, env: &mut Env, options: &str, on_problem: OnProblem) -> Result<()> {
    let _changing = CHANGING.lock();
    let running = Agent::running();
    let new_sandbox = || Sandbox::new(sandweft_bundled::PLUGINS);
    let sandbox = running.as_ref().map_or_else(new_sandbox, |agent| agent.sandbox.clone());
    let Loaded { config, problems } = sandbox.load_config(options);
    if matches!(on_problem, OnProblem::Refuse) {
        let problems = [problems.clone(), sandbox.probes(&config).1].concat();
        if !problems.is_empty() {
            return Err(refusal(&problems));
        }
    }
    log::set_max_level(config.log_level);
    problems.iter().for_each(|problem| log::error!("{problem}"));
    let agent = match running {
        Some(agent) => {
            agent.reporters.reconfigure(&config).map_err(|problems| refusal(&problems))?;
            log::info!("already running; the new options replace the old ones");
            agent
        }
        None if config.noop => return Ok(()),
        None => {
            let agent = Arc::new(Agent::new(vm, env, sandbox, &config)?);
            AGENT.lock().insert(agent).clone()
        }
    };
    let has_files =
        config.config_file.is_some() || !config.plugins.is_empty() || !config.scanned_folders.is_empty();
    let watcher = has_files.then(|| ConfigWatcher::new(&agent.sandbox, options, &config));
    agent.apply(env, config);
    agent.applied.lock().watcher = watcher.map(|watcher| agent.clone().watch(env, watcher)).transpose()?;
    Ok(())
}

/// Takes the weaving out and reports the last interval. The agent's threads end as its parts are dropped.
pub fn stop(env: &mut Env) {
    let _changing = CHANGING.lock();
    let Some(agent) = Agent::running() else { return };
    {
        let mut applied = agent.applied.lock();
        (applied.watcher, applied.is_stopped) = (None, true);
        agent.collect(env, &mut applied, Config::default());
    }
    agent.finish();
    *AGENT.lock() = None;
}

impl Agent {
    pub fn running() -> Option<Arc<Self>> {
        AGENT.lock().clone().filter(|agent| !agent.finished.load(SeqCst))
    }

    fn new(vm: Vm, env: &mut Env, sandbox: Sandbox, config: &Config) -> Result<Self> {
        let reporters = Arc::new(Reporters::start(&sandbox, config));
        hooks_class::bind(env)?;
        // Calls that were running at a `stop` have ended since, and belong to no profile.
        calls::Calls::default().drain();
        let weaving = weaving::shared(vm);
        let profiler = Profiler::shared(&weaving);
        let probes =
            Arc::new(Probes::new(sandbox.clone(), weaving.clone(), reporters.clone(), profiler.sink.clone()));
        let sources = Sources { probes: probes.clone(), weaving: weaving.clone(), profiler };
        Ok(Self {
            vm,
            reporting: Reporting::start(vm, env, config, sources, reporters.clone())?,
            sandbox,
            reporters,
            weaving,
            probes,
            applied: Mutex::default(),
            shutdown_timeout: Mutex::new(config.shutdown_timeout),
            finished: AtomicBool::new(false),
        })
    }

    /// The one way that a config takes effect, at start-up and later. Only what differs is touched.
    fn apply(&self, env: &mut Env, mut config: Config) {
        if config.noop {
            config.duration_rules.clear();
            config.argument_rules.clear();
        }
        log::set_max_level(config.log_level);
        *self.shutdown_timeout.lock() = config.shutdown_timeout;
        let mut applied = self.applied.lock();
        if !applied.is_stopped {
            self.collect(env, &mut applied, config);
            self.reporting.configure(applied.config.clone(), applied.rules.clone());
        }
    }

    /// Starts and ends what measures. The default config asks for nothing, so it ends everything.
    fn collect(&self, env: &mut Env, applied: &mut Applied, config: Config) {
        let old = std::mem::replace(&mut applied.config, Arc::new(config));
        let new = applied.config.clone();

        if (&old.duration_rules, &old.argument_rules, old.timing)
            != (&new.duration_rules, &new.argument_rules, new.timing)
        {
            let bind = || {
                let bound = hooks_class::bind_inline(self.vm, env);
                bound
                    .inspect_err(|error| log::warn!("every call takes the slower hooks on this JVM: {error}"))
                    .is_ok()
            };
            let old_rules =
                std::mem::replace(&mut applied.rules, Rules::activate(self.vm, &new, bind).map(Arc::new));
            let advisor = |rules: Option<Arc<Rules>>| rules.map(|rules| rules as Arc<dyn Advisor>);
            if let Err(error) = self.weaving.replace(env, advisor(old_rules), advisor(applied.rules.clone()))
            {
                log::error!("cannot weave: {error}");
            }
        }
        Profiler::shared(&self.weaving).configure(env, sampler::Settings::of(&new));
        self.probes.apply(env, &new);
    }

    fn switch_reporters(&self, config: &Config) -> bool {
        self.reporters.reconfigure(config).inspect_err(|problems| refuse_change(problems)).is_ok()
    }

    fn watch(self: Arc<Self>, env: &mut Env, mut watcher: ConfigWatcher) -> Result<Sender<()>> {
        let (stop, stopped) = channel::bounded(0);
        let vm = self.vm;
        vm.spawn(env, &format!("{THREAD_PREFIX}config"), move |env| {
            while stopped.recv_timeout(CONFIG_POLL) == Err(RecvTimeoutError::Timeout) {
                let Some(Loaded { config, problems }) = watcher.poll() else { continue };
                if self.finished.load(SeqCst) {
                    return;
                } else if !problems.is_empty() {
                    refuse_change(&problems);
                } else if self.switch_reporters(&config) {
                    calls::suppressed(|| self.apply(env, config));
                    log::info!("the changed config is in force");
                }
            }
        })?;
        Ok(stop)
    }

    /// Reports the last interval and flushes, within the deadline. It calls nothing in the JVM, and
    /// frees nothing that a hook can touch, since daemon threads run on.
    pub fn finish(&self) {
        if !self.finished.swap(true, SeqCst) {
            let timeout = *self.shutdown_timeout.lock();
            self.reporting.finish(Instant::now(), timeout);
        }
    }
}

fn refusal(problems: &[Problem]) -> anyhow::Error {
    let problems: Vec<_> = problems.iter().map(Problem::to_string).collect();
    anyhow!("the options are refused, and nothing has changed: {}", problems.join("; "))
}

fn refuse_change(problems: &[Problem]) {
    for problem in problems {
        log::error!("the change is refused, and the old config stays: {problem}");
    }
}
