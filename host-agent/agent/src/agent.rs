//! The agent's life: it starts once, takes a config any number of times, and finishes with the JVM.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam::channel::{self, RecvTimeoutError, Sender};
use parking_lot::Mutex;
use sandweft_collect::calls::rules::Rules;
use sandweft_collect::sampler::{Sampler, SharedStacks};
use sandweft_collect::weaving::{Advisor, Weaving};
use sandweft_collect::{THREAD_PREFIX, calls, clock};
use sandweft_jvm::{Env, Vm};
use sandweft_model::{Config, Problem, Timing};
use sandweft_sandbox::{ConfigWatcher, Loaded, Reporters, Sandbox};

use crate::hooks_class;
use crate::reporting::{Reporting, Sources};

const CONFIG_POLL: Duration = Duration::from_secs(1);

static AGENT: OnceLock<Agent> = OnceLock::new();

pub struct Agent {
    vm: Vm,
    /// A process forked from the JVM has our memory but none of our threads.
    pid: u32,
    sandbox: Sandbox,
    reporters: Arc<Reporters>,
    pub weaving: Arc<Weaving>,
    stacks: SharedStacks,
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
    sampler: Option<Sampler>,
    /// Dropping it ends the thread that watches `configFile`.
    watcher: Option<Sender<()>>,
}

/// Starts the agent, or replaces the options of the one that runs.
pub fn start(vm: Vm, env: &mut Env, options: &str) -> Result<()> {
    static STARTING: Mutex<()> = Mutex::new(());
    let _starting = STARTING.lock();
    let sandbox =
        AGENT.get().map_or_else(|| Sandbox::new(sandweft_bundled::PLUGINS), |agent| agent.sandbox.clone());
    let Loaded { config, problems } = sandbox.load_config(options);
    log::set_max_level(config.log_level);
    problems.iter().for_each(|problem| log::error!("{problem}"));
    let agent = match AGENT.get() {
        Some(agent) => {
            log::info!("already running; the new options replace the old ones");
            if !agent.switch_reporters(&config) {
                return Ok(());
            }
            agent
        }
        None if config.noop => return Ok(()),
        None => {
            let agent = Agent::new(vm, env, sandbox, &config)?;
            AGENT.get_or_init(|| agent)
        }
    };
    let watcher = config.config_file.is_some().then(|| ConfigWatcher::new(&agent.sandbox, options, &config));
    agent.apply(env, config);
    agent.applied.lock().watcher = watcher.map(|watcher| agent.watch(env, watcher)).transpose()?;
    Ok(())
}

impl Agent {
    pub fn running() -> Option<&'static Self> {
        AGENT.get().filter(|agent| !agent.finished.load(SeqCst))
    }

    fn new(vm: Vm, env: &mut Env, sandbox: Sandbox, config: &Config) -> Result<Self> {
        let reporters = Arc::new(Reporters::start(&sandbox, config));
        clock::start();
        hooks_class::bind(env).context("cannot bind the hooks")?;
        let (weaving, stacks) = (Arc::new(Weaving::new(vm)), SharedStacks::default());
        let sources = Sources { weaving: weaving.clone(), stacks: stacks.clone() };
        Ok(Self {
            vm,
            pid: std::process::id(),
            reporting: Reporting::start(vm, env, config, sources, reporters.clone())?,
            sandbox,
            reporters,
            weaving,
            stacks,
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
            config.sample_interval = None;
        }
        if config.timing == Timing::Auto
            && !config.duration_rules.is_empty()
            && let Err(error) = hooks_class::bind_counters(self.vm, env)
        {
            log::warn!("timing=auto does not work on this JVM ({error}); every call is timed");
            config.timing = Timing::Exact;
        }
        log::set_max_level(config.log_level);
        *self.shutdown_timeout.lock() = config.shutdown_timeout;
        let mut applied = self.applied.lock();
        let old = std::mem::replace(&mut applied.config, Arc::new(config));
        let new = applied.config.clone();

        if (&old.duration_rules, &old.argument_rules, old.timing)
            != (&new.duration_rules, &new.argument_rules, new.timing)
        {
            let old_rules = std::mem::replace(&mut applied.rules, Rules::from_config(&new).map(Arc::new));
            let advisor = |rules: Option<Arc<Rules>>| rules.map(|rules| rules as Arc<dyn Advisor>);
            if let Err(error) = self.weaving.replace(env, advisor(old_rules), advisor(applied.rules.clone()))
            {
                log::error!("cannot weave: {error}");
            }
        }
        if old.sample_interval != new.sample_interval {
            applied.sampler = new.sample_interval.and_then(|interval| {
                let sampler = Sampler::start(self.vm, env, interval, self.stacks.clone());
                sampler.inspect_err(|error| log::error!("cannot sample: {error}")).ok()
            });
        }
        self.reporting.configure(new, applied.rules.clone());
    }

    fn switch_reporters(&self, config: &Config) -> bool {
        self.reporters.reconfigure(config).inspect_err(|problems| refuse_change(problems)).is_ok()
    }

    fn watch(&'static self, env: &mut Env, mut watcher: ConfigWatcher) -> Result<Sender<()>> {
        let (stop, stopped) = channel::bounded(0);
        self.vm.spawn(env, &format!("{THREAD_PREFIX}config"), move |env| {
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
        if self.pid == std::process::id() && !self.finished.swap(true, SeqCst) {
            let timeout = *self.shutdown_timeout.lock();
            self.reporting.finish(Instant::now(), timeout);
        }
    }
}

fn refuse_change(problems: &[Problem]) {
    for problem in problems {
        log::error!("the change is refused, and the old config stays: {problem}");
    }
}
