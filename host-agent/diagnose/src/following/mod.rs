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

use anyhow::{Result, anyhow, bail, ensure};
use foldhash::HashSet;
use sandweft_collect::intercept::Listener;
use sandweft_collect::weaving::{Advisor, MethodPlan};
use sandweft_jvm::{Env, contain};
use sandweft_model::control::Reply;
use sandweft_model::control::calls::{Following, USUAL_LIMIT};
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

/// One command's part. Unless they say otherwise, its methods run on threads that load classes, and must not wait.
pub trait Follower: Send + Sync {
    /// The values of a selected method's calls that its listener reads.
    fn uses(&self) -> Uses;

    /// A method that is not selected itself is a callee of one that is.
    fn listener(self: Arc<Self>, name: MethodName, is_selected: bool) -> Arc<dyn Listener>;

    /// Adds advice around the method's own calls, after its listener's. Only if callees are followed.
    fn advise_calls(&self, _plan: &mut MethodPlan, _method: &Method, _calls: &[CallSite]) {}

    /// Runs on the command's thread, every few milliseconds.
    fn tick(&self) -> Result<(), Ended> {
        Ok(())
    }

    /// Runs on the command's thread as it ends, while results are still taken.
    fn finish(&self) {}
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
    follow_several(session, env, vec![(selection, follower)], limits, outlet)
}

/// The same, for a command that names several sets of methods.
pub fn follow_several(
    session: &mut Session,
    env: &mut Env,
    parts: Vec<(Selection, Arc<dyn Follower>)>,
    limits: &Following,
    outlet: &Arc<Outlet>,
) -> Result<()> {
    let (vm, job) = (session.vm, session.job.clone());
    let advisor =
        |(selection, follower)| Arc::new(CommandAdvisor::new(vm, selection, outlet.clone(), follower));
    let advisors = job.advisors.get_or_init(|| parts.into_iter().map(advisor).collect());
    let mut run = Run { session, limits, outlet, advisors, sent: 0 };
    let outcome = contain(|| run.start(env).and_then(|()| run.relay(env)));
    let outcome = outcome.unwrap_or_else(|| Err(anyhow!("an internal fault; the JVM's stderr has more")));

    contain(|| advisors.iter().for_each(|advisor| advisor.follower.finish()));
    outlet.close();
    advisors.iter().for_each(|advisor| advisor.close());
    let is_exiting = || matches!(job.check(), Err(Ended(Some(JVM_IS_EXITING))));
    let mut unwoven = Ok(());
    for advisor in advisors.iter().filter(|_| !is_exiting()) {
        unwoven = unwoven.and(run.session.diagnosis.weaving.replace(env, Some(advisor.clone()), None));
    }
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
    advisors: &'a [Arc<CommandAdvisor>],
    sent: u64,
}

impl Run<'_, '_> {
    fn start(&mut self, env: &mut Env) -> Result<()> {
        let started = Instant::now();
        for advisor in self.advisors {
            self.put_in(env, advisor)?;
        }
        self.send_news()?;
        self.outlet.open(self.limits.limits);
        let methods: HashSet<_> = self.advisors.iter().flat_map(|advisor| advisor.woven_methods()).collect();
        let classes: HashSet<_> = methods.iter().map(|(class, _)| class).collect();
        self.session.send(Reply::Enhancer(Woven {
            job_id: self.session.job.id,
            class_count: classes.len(),
            method_count: methods.len(),
            cost: started.elapsed().as_millis() as u64,
        }))?;
        match &self.limits.background {
            Some(file) => self.session.move_to_background(file, self.limits.max_file),
            None => Ok(()),
        }
    }

    fn put_in(&mut self, env: &mut Env, advisor: &Arc<CommandAdvisor>) -> Result<()> {
        let vm = self.session.vm;
        survey::selected(vm, env, advisor)?;
        self.weave(env, advisor)?;
        while survey::callees(vm, env, advisor)? {
            self.weave(env, advisor)?;
        }
        if !advisor.woven_methods().is_empty() {
            return Ok(());
        }
        let skips = advisor.take_news();
        if !skips.is_empty() {
            bail!("nothing could be woven: {}", skips.join("; "));
        }
        let reason = explain::nothing_matched(vm, env, advisor)?;
        if reason.is_mistake && !self.limits.lazy {
            bail!("nothing matched: {} (-L waits for classes that load later)", reason.text);
        }
        self.session.notice(format!("nothing matches yet: {}; waiting for classes to load", reason.text))
    }

    fn weave(&self, env: &mut Env, advisor: &Arc<CommandAdvisor>) -> Result<()> {
        let advisor: Arc<dyn Advisor> = advisor.clone();
        Ok(self.session.diagnosis.weaving.replace(env, Some(advisor.clone()), Some(advisor))?)
    }

    fn relay(&mut self, env: &mut Env) -> Result<()> {
        let timeout = self.limits.timeout.or(self.limits.background.as_ref().map(|_| BACKGROUND_TIMEOUT));
        let started = Instant::now();
        let mut last_news = started;
        while self.sent < self.limits.limits {
            self.session.pause(POLL)?;
            self.advisors.iter().try_for_each(|advisor| advisor.follower.tick())?;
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
            for advisor in self.advisors.iter().filter(|advisor| advisor.take_backlog(LOADING_TIME)) {
                survey::callees(self.session.vm, env, advisor)?;
                self.weave(env, advisor)?;
            }
        }
        // Whoever gave a number expects this end.
        ensure!(self.sent != USUAL_LIMIT, Ended(Some("the limit on results is reached; -n raises it")));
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
        let news =
            self.advisors.iter().flat_map(|advisor| advisor.take_news()).chain(self.outlet.take_news());
        news.into_iter().try_for_each(|message| self.session.notice(message))
    }
}
