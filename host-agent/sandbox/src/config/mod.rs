//! From the option string to a config, by way of `configFile` and providers.

mod provider;
mod source;
mod watcher;

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use sandweft_model::config::names::{YAML, is_bundled};
use sandweft_model::secrets::redact_argument;
use sandweft_model::{Config, Entry, Origin, Problem, options};

pub use self::watcher::ConfigWatcher;
pub(crate) use self::watcher::Snapshot;
use crate::lock;
use crate::sandbox::{Sandbox, spawn_guest_thread};

/// The longest that [`Sandbox::load_config`] takes.
pub const LOAD_DEADLINE: Duration = Duration::from_secs(10);
/// Providers are stopped this much sooner, so that the message can name the one at fault.
const PROVIDER_MARGIN: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub struct Loaded {
    /// All that could be used.
    pub config: Config,
    pub problems: Vec<Problem>,
}

/// How far loading has come. Each step sends one, so a step that hangs costs only its own entries.
#[derive(Clone, Default)]
struct Progress {
    provided: Vec<Entry>,
    problems: Vec<Problem>,
    snapshot: Snapshot,
    is_complete: bool,
}

impl Sandbox {
    pub fn load_config(&self, options: &str) -> Loaded {
        let (loaded, snapshot, _) = self.load(options);
        *lock(self.last_load()) = snapshot;
        loaded
    }

    /// Also gives what the config file and providers said, with the `override` sections that are not in force.
    pub fn load_with_entries(&self, options: &str) -> (Loaded, Vec<Entry>) {
        let (loaded, _, provided) = self.load(options);
        (loaded, provided)
    }

    fn load(&self, options: &str) -> (Loaded, Snapshot, Vec<Entry>) {
        let (command_line, mut problems) = options::parse(options);
        let keys = self.bundled_keys();
        let (config, _) = Config::resolve(&command_line, &[], &keys);
        let progress = match config.config_provider {
            Some(_) => self.gather(command_line.clone(), config),
            None => Progress { is_complete: true, ..Progress::default() },
        };
        let (mut config, refusals) = Config::resolve(&command_line, &progress.provided, &keys);
        if !progress.is_complete {
            config.drop_default_reporter();
        }
        problems.extend(progress.problems.into_iter().chain(refusals));
        let loaded = Loaded { config, problems };
        let snapshot = progress.snapshot.completed_with(&loaded);
        (loaded, snapshot, progress.provided)
    }

    /// Runs the providers on a thread, and waits for it until the deadline.
    fn gather(&self, command_line: Vec<Entry>, config: Config) -> Progress {
        let deadline = Instant::now() + LOAD_DEADLINE;
        let (sender, steps) = mpsc::channel();
        let sandbox = self.clone();
        let work = move || sandbox.run_providers(&command_line, config, deadline - PROVIDER_MARGIN, &sender);
        let mut latest = Progress::default();
        if let Err(error) = spawn_guest_thread("provider", work) {
            latest.problems.push(Problem::new(format!("cannot read the config: {error:#}")));
            return latest;
        }
        loop {
            match steps.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Step::Reached(progress)) => latest = progress,
                Ok(Step::Last(progress)) => return progress,
                Err(_) => {
                    let message =
                        format!("configFile or configProvider gave no answer within {LOAD_DEADLINE:?}");
                    latest.problems.push(Problem::new(message));
                    return latest;
                }
            }
        }
    }

    fn run_providers(&self, command_line: &[Entry], config: Config, deadline: Instant, steps: &Sender<Step>) {
        let mut progress = Progress::default();
        let mut run = || {
            let first = config.config_provider.clone().unwrap_or_default();
            let reads_file = first == YAML || !is_bundled(&first);
            let location = config.config_file.as_deref().filter(|_| reads_file);
            let text = location.map(|location| progress.snapshot.read(location)).transpose()?;
            progress.add(provider::ask(self, &config, &first, text.as_deref(), deadline)?);
            // The file may declare a provider and name it.
            let (config, _) = Config::resolve(command_line, &progress.provided, &self.bundled_keys());
            if let Some(second) =
                config.config_provider.as_ref().filter(|second| first == YAML && *second != YAML)
            {
                let _ = steps.send(Step::Reached(progress.clone()));
                progress.add(provider::ask(self, &config, second, None, deadline)?);
            }
            Ok(())
        };
        match run() {
            Ok(()) => progress.is_complete = true,
            Err(problem) => progress.problems.push(problem),
        }
        let _ = steps.send(Step::Last(progress));
    }
}

enum Step {
    Reached(Progress),
    Last(Progress),
}

impl Progress {
    fn add(&mut self, (entries, problems): (Vec<Entry>, Vec<Problem>)) {
        self.provided.extend(entries);
        self.problems.extend(problems);
    }
}

fn file_problem(location: &str, message: &str) -> Problem {
    Problem::at(&Origin::File { path: location.into(), line: None }, redact_argument(message))
}
