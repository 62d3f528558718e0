//! The thread that decides when to report. It is not attached to the JVM, so it can still flush
//! when the JVM is stuck or gone.

mod interval;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam::channel::{self, Receiver, Sender, select_biased};
use sandweft_collect::calls::rules::Rules;
use sandweft_collect::{THREAD_PREFIX, calls, own_cost};
use sandweft_jvm::{Env, Vm, contain};
use sandweft_model::Config;
use sandweft_sandbox::Reporters;

use self::interval::Interval;
pub use self::interval::Sources;
use crate::logger;

/// How long a report waits for the JVM's figures before it goes without them.
const JVM_PATIENCE: Duration = Duration::from_secs(5);
/// How long a report that is larger than a queue may wait for the reporters to take it.
const QUEUE_PATIENCE: Duration = Duration::from_secs(5);
/// Classes load late, so a rule is given this long to match before it is warned of.
const RULE_PATIENCE: Duration = Duration::from_secs(30);
/// Time for the last log lines, after the reporters' deadline.
const LAST_WORDS: Duration = Duration::from_millis(100);

struct Settings {
    config: Arc<Config>,
    rules: Option<Arc<Rules>>,
}

struct Finish {
    began: Instant,
    timeout: Duration,
    /// Dropped when all is done.
    _done: Sender<()>,
}

pub struct Reporting {
    settings: Sender<Settings>,
    finish: Sender<Finish>,
}

impl Reporting {
    /// Nothing is reported before the first [`Self::configure`].
    pub fn start(
        vm: Vm,
        env: &mut Env,
        config: &Config,
        sources: Sources,
        reporters: Arc<Reporters>,
    ) -> Result<Self> {
        let interval = Interval::new(vm, env, config, sources, reporters)?;
        let (settings, new_settings) = channel::bounded(16);
        let (finish, finishing) = channel::bounded(1);
        let (request_drain, drain_requests) = channel::bounded(1);
        calls::on_pressure(request_drain);
        let run = move || {
            let Ok(settings) = new_settings.recv() else { return };
            let inbox = Inbox { new_settings, drain_requests, finishing };
            Schedule { interval, settings, configured_at: Instant::now() }.run(&inbox);
        };
        let thread = std::thread::Builder::new().name(format!("{THREAD_PREFIX}report"));
        thread.spawn(run).context("cannot start a thread")?;
        Ok(Self { settings, finish })
    }

    pub fn configure(&self, config: Arc<Config>, rules: Option<Arc<Rules>>) {
        let _ = self.settings.send(Settings { config, rules });
    }

    /// Returns when all is flushed or the time is up, whatever the reporting thread is stuck on.
    pub fn finish(&self, began: Instant, timeout: Duration) {
        let (done, waiting) = channel::bounded(0);
        if self.finish.try_send(Finish { began, timeout, _done: done }).is_ok()
            && waiting.recv_deadline(began + timeout).is_err_and(|error| error.is_timeout())
        {
            log::warn!(
                "the last report took over {timeout:?}, so records may be lost; raise shutdownTimeout"
            );
        }
    }
}

struct Inbox {
    new_settings: Receiver<Settings>,
    drain_requests: Receiver<()>,
    finishing: Receiver<Finish>,
}

struct Schedule {
    interval: Interval,
    settings: Settings,
    configured_at: Instant,
}

impl Schedule {
    fn run(mut self, inbox: &Inbox) {
        let mut meter = own_cost::Meter::start();
        self.interval.report_process(&self.settings.config);
        // The first report is due at once.
        let mut due = Instant::now();
        let mut reading = channel::never();
        let mut is_asking = false;
        let mut new_settings = inbox.new_settings.clone();
        loop {
            let wake_at = if is_asking { due + JVM_PATIENCE } else { due };
            let mut ready = None;
            select_biased! {
                recv(reading) -> reply => ready = Some(reply.ok()),
                recv(channel::at(wake_at)) -> _ => if is_asking {
                    ready = Some(None);
                } else {
                    (reading, is_asking) = (self.interval.ask_jvm(&self.settings.config), true);
                },
                recv(new_settings) -> settings => if let Ok(settings) = settings {
                    due = due.min(Instant::now() + settings.config.metric_interval);
                    self.interval.identify(&settings.config);
                    (self.settings, self.configured_at) = (settings, Instant::now());
                } else {
                    // A `stop` gave up waiting. A closed channel is always ready, and would hide the order to finish.
                    new_settings = channel::never();
                },
                recv(inbox.finishing) -> finish => return finish.into_iter().for_each(|finish| self.finish(&finish)),
                recv(inbox.drain_requests) -> _ => contain(|| self.interval.drain()).unwrap_or_default(),
            }
            if let Some(jvm) = ready {
                contain(|| self.interval.report(&self.settings.config, jvm, false, QUEUE_PATIENCE));
                if self.configured_at.elapsed() >= RULE_PATIENCE {
                    self.warn_of_unmatched_rules();
                }
                (reading, is_asking) = (channel::never(), false);
                // Reports that were missed are not made up: the next one covers them.
                let (period, now) = (self.settings.config.metric_interval, Instant::now());
                due = if due + period > now { due + period } else { now + period };
            }
            meter.charge();
        }
    }

    fn finish(&mut self, &Finish { began, timeout, .. }: &Finish) {
        logger::reopen_window();
        let jvm = self.interval.ask_jvm(&self.settings.config).recv_deadline(began + timeout / 6).ok();
        self.interval.finish_probes(began + timeout / 2);
        contain(|| self.interval.report(&self.settings.config, jvm, true, timeout / 3));
        self.warn_of_unmatched_rules();
        self.interval.close(began + timeout - LAST_WORDS.min(timeout / 10));
    }

    fn warn_of_unmatched_rules(&self) {
        self.settings.rules.iter().for_each(|rules| rules.warn_unmatched());
    }
}
