//! What `watch`, `trace`, `stack`, `monitor` and `tt` have in common: finding methods, weaving them for just
//! as long as the command runs, and passing on what the application's threads record.

mod advisor;
mod budget;
mod callees;
mod early;
mod explain;
mod family;
mod outlet;
mod selection;
mod survey;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use sandweft_collect::intercept::Listener;
use sandweft_collect::weaving::{Advisor, MethodPlan};
use sandweft_jvm::{Env, contain};
use sandweft_model::control::Reply;
use sandweft_model::control::calls::Following;
use sandweft_model::control::hits::Woven;
use sandweft_model::expression::Uses;
use sandweft_pipeline::MethodName;
use sandweft_weaver::{CallSite, Method};

pub use self::advisor::CommandAdvisor;
pub use self::outlet::Outlet;
pub use self::selection::{Selection, is_jdk};
pub use self::survey::with_loaded;
use crate::Session;
use crate::jobs::{Ended, JVM_IS_EXITING};

/// Application threads may not wake us, so we look this often.
const POLL: Duration = Duration::from_millis(10);
/// How often drops and the like are told of.
const NEWS_PERIOD: Duration = Duration::from_secs(1);
/// A class that turned out to matter while it was being loaded is given this long to finish loading.
const LOADING_TIME: Duration = Duration::from_millis(200);
const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(86_400);

/// One command's part. All but [`Self::tick`] run on threads that load classes, and must not wait.
pub trait Follower: Send + Sync {
    /// The values of a selected method's calls that its listener reads.
    fn uses(&self) -> Uses;

    /// A method that is not selected itself is a callee of one that is.
    fn listener(self: Arc<Self>, name: MethodName, is_selected: bool) -> Arc<dyn Listener>;

    /// Adds advice around the method's own calls, after its listener's. Only if callees are followed.
    fn advise_calls(&self, _plan: &mut MethodPlan, _method: &Method, _calls: &[CallSite]) {}

    /// Runs on the command's thread, every few milliseconds.
    fn tick(&self) {}
}

/// Runs a command until it has all its results or is ended. However it ends, its weaving comes out.
pub fn follow(
    session: &mut Session,
    env: &mut Env,
    selection: Selection,
    limits: &Following,
    outlet: &Arc<Outlet>,
    follower: Arc<dyn Follower>,
) -> Result<()> {
    let advisor = Arc::new(CommandAdvisor::new(session.vm, selection, outlet.clone(), follower.clone()));
    let _ = session.job.advisor.set(advisor.clone());
    let mut run = Run { session, limits, outlet, advisor: &advisor, sent: 0 };
    let outcome = contain(|| run.start(env).and_then(|()| run.relay(env, &*follower)));
    let outcome = outcome.unwrap_or_else(|| Err(anyhow!("an internal fault; the JVM's stderr has more")));

    outlet.close();
    advisor.close();
    let (job, weaving) = (run.session.job.clone(), &run.session.diagnosis.weaving);
    let is_exiting = || matches!(job.check(), Err(Ended(Some(JVM_IS_EXITING))));
    let unwoven = if is_exiting() { Ok(()) } else { weaving.replace(env, Some(advisor.clone()), None) };
    let _ = run.send_results();
    let _ = run.send_news();
    if !is_exiting() {
        unwoven?;
    }
    outcome
}

struct Run<'a, 'session> {
    session: &'a mut Session<'session>,
    limits: &'a Following,
    outlet: &'a Outlet,
    advisor: &'a Arc<CommandAdvisor>,
    sent: u64,
}

impl Run<'_, '_> {
    fn start(&mut self, env: &mut Env) -> Result<()> {
        let (started, vm) = (Instant::now(), self.session.vm);
        survey::selected(vm, env, self.advisor)?;
        self.weave(env)?;
        while survey::callees(vm, env, self.advisor)? {
            self.weave(env)?;
        }
        let (class_count, method_count) = self.advisor.counts();
        if method_count == 0 {
            let skips = self.advisor.take_news();
            if !skips.is_empty() {
                bail!("nothing could be woven: {}", skips.join("; "));
            }
            let reason = explain::nothing_matched(vm, env, self.advisor)?;
            if reason.is_mistake && !self.limits.lazy {
                bail!("nothing matched: {} (-L waits for classes that load later)", reason.text);
            }
            self.session
                .notice(format!("nothing matches yet: {}; waiting for classes to load", reason.text))?;
        }
        self.send_news()?;
        self.outlet.open(self.limits.limits);
        let (job_id, cost) = (self.session.job.id, started.elapsed().as_millis() as u64);
        self.session.send(Reply::Enhancer(Woven { job_id, class_count, method_count, cost }))?;
        match &self.limits.background {
            Some(file) => self.session.move_to_background(file, self.limits.max_file),
            None => Ok(()),
        }
    }

    fn weave(&self, env: &mut Env) -> Result<()> {
        let advisor: Arc<dyn Advisor> = self.advisor.clone();
        Ok(self.session.diagnosis.weaving.replace(env, Some(advisor.clone()), Some(advisor))?)
    }

    fn relay(&mut self, env: &mut Env, follower: &dyn Follower) -> Result<()> {
        let timeout = self.limits.timeout.or(self.limits.background.as_ref().map(|_| BACKGROUND_TIMEOUT));
        let started = Instant::now();
        let mut last_news = started;
        while self.sent < self.limits.limits {
            self.session.pause(POLL)?;
            follower.tick();
            self.send_results()?;
            if self.outlet.is_over_budget() {
                bail!(
                    "stopped: this command took more than its budget, {}% of the JVM's CPUs, from the application's \
                     threads; name a method that is called less, use a cheaper expression, or raise --budget",
                    self.limits.budget
                );
            }
            if timeout.is_some_and(|timeout| started.elapsed() >= timeout) {
                bail!(Ended(Some("the time is up")));
            }
            if last_news.elapsed() >= NEWS_PERIOD {
                self.send_news()?;
                last_news = Instant::now();
            }
            if self.advisor.take_backlog(LOADING_TIME) {
                survey::callees(self.session.vm, env, self.advisor)?;
                self.weave(env)?;
            }
        }
        Ok(())
    }

    fn send_results(&mut self) -> Result<()> {
        for line in self.outlet.take_results() {
            self.session.send_line(&line)?;
            self.sent += 1;
        }
        Ok(())
    }

    fn send_news(&mut self) -> Result<()> {
        let news = self.advisor.take_news().into_iter().chain(self.outlet.take_news());
        news.into_iter().try_for_each(|message| self.session.notice(message))
    }
}
