//! The probes that run, and the tenants whose they are.

mod errands;
mod runner;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::{self, Receiver, Sender, TryRecvError};
use parking_lot::Mutex;
use sandweft_collect::clock::now_nanos;
use sandweft_collect::probes::{Capture, CaptureSpec};
use sandweft_collect::sampler::Sink;
use sandweft_collect::weaving::Weaving;
use sandweft_jvm::{Env, contain};
use sandweft_model::Config;
use sandweft_model::probe::ProbeHealth;
use sandweft_model::record::PluginHealth;
use sandweft_pipeline::encoder::Encoder;
use sandweft_pipeline::identity::Identity;
use sandweft_pipeline::probes::{Ledger, ProbeName, Scope};
use sandweft_sandbox::{Probe, Reporters, Sandbox};

use self::errands::{Errands, unweave};
use self::runner::{Runner, Shared};

/// The operator or a tenant. Its probes' splits apply to each other, and their records go to its reporters.
struct Owner {
    scope: Arc<Scope>,
    reporters: Arc<Reporters>,
    /// Only the operator's probes have a say in stack samples.
    samples: Option<Arc<Sink>>,
}

/// All that a probe is started with. If any of it changes, the probe starts afresh.
#[derive(Clone, PartialEq)]
struct Plan {
    probe: Probe,
    event_threshold: Option<Duration>,
    time_share: Option<f64>,
}

#[derive(Clone)]
struct Running {
    plan: Plan,
    owner: Arc<Owner>,
    shared: Arc<Shared>,
    /// Emptied to make its thread handle what is left and end.
    keep_going: Arc<Mutex<Option<Sender<()>>>>,
    /// Closed when its thread has ended.
    finished: Receiver<()>,
}

impl Running {
    fn stop(&self) {
        self.keep_going.lock().take();
        self.shared.capture.wake();
    }

    fn is_stopped(&self) -> bool {
        self.keep_going.lock().is_none()
    }

    fn is_finished(&self) -> bool {
        self.finished.try_recv() == Err(TryRecvError::Disconnected)
    }
}

pub struct Probes {
    sandbox: Sandbox,
    weaving: Arc<Weaving>,
    operator: Arc<Owner>,
    /// None of these is held across a call into the JVM or a plugin.
    tenants: Mutex<BTreeMap<String, Arc<Owner>>>,
    /// One that was stopped stays until its last report.
    running: Mutex<Vec<Running>>,
    errands: Mutex<Option<Errands>>,
}

impl Probes {
    pub fn new(
        sandbox: Sandbox,
        weaving: Arc<Weaving>,
        reporters: Arc<Reporters>,
        samples: Arc<Sink>,
    ) -> Self {
        let operator = Arc::new(Owner { scope: samples.scope(), reporters, samples: Some(samples) });
        let (tenants, running, errands) = Default::default();
        Self { sandbox, weaving, operator, tenants, running, errands }
    }

    /// Moves to the probes of `config`. One that is refused is left out, so that no tenant can hold up another.
    pub fn apply(&self, env: &mut Env, config: &Config) {
        self.apply_tenants(config);
        let (probes, problems) = if config.noop { Default::default() } else { self.sandbox.probes(config) };
        problems.iter().for_each(|problem| log::error!("{problem}"));
        let mut plans: Vec<_> = probes.iter().map(|probe| plan(probe, &probes, config)).collect();
        for old in self.snapshot().iter().filter(|old| !old.is_stopped()) {
            let is_successor = |plan: &mut Plan| {
                (plan.probe.name(), &plan.probe.tenant) == (old.plan.probe.name(), &old.plan.probe.tenant)
            };
            let successor = plans.extract_if(.., is_successor).next();
            if successor.as_ref() != Some(&old.plan) {
                if !successor.is_some_and(|plan| self.launch(env, &plan, Some(&old.shared.capture))) {
                    unweave(env, &old.shared.capture);
                }
                old.stop();
            }
        }
        plans.iter().for_each(|plan| _ = self.launch(env, plan, None));
    }

    /// Says whether it runs.
    fn launch(&self, env: &mut Env, plan: &Plan, predecessor: Option<&Capture>) -> bool {
        let started = self.start(env, plan, predecessor).map(|running| self.running.lock().push(running));
        started.inspect_err(|error| log::error!("{} cannot start: {error:#}", plan.probe)).is_ok()
    }

    fn apply_tenants(&self, config: &Config) {
        let old = self.tenants.lock().clone();
        let owners = config.tenants.iter().map(|(name, tenant)| {
            let Some(owner) = old.get(name) else {
                let reporters = Arc::new(Reporters::start(&self.sandbox, &tenant.config));
                return (name.clone(), Arc::new(Owner { scope: Arc::default(), reporters, samples: None }));
            };
            for problem in owner.reporters.reconfigure(&tenant.config).err().unwrap_or_default() {
                log::error!("tenant {name} keeps its old reporters: {problem}");
            }
            (name.clone(), owner.clone())
        });
        let owners = owners.collect();
        *self.tenants.lock() = owners;
    }

    fn start(&self, env: &mut Env, plan: &Plan, predecessor: Option<&Capture>) -> Result<Running> {
        let Plan { probe, event_threshold, time_share } = plan.clone();
        let owner =
            probe.tenant.as_ref().map_or(self.operator.clone(), |name| self.tenants.lock()[name].clone());
        let errands = self.errands(env)?;
        let name = ProbeName { probe: probe.name().into(), tenant: probe.tenant.clone() };
        let plugin = PluginHealth { name: name.probe.clone(), ..PluginHealth::default() };
        let health = ProbeHealth { plugin, tenant: name.tenant.clone(), ..ProbeHealth::default() };
        let ledger = Ledger::new(name, &probe.declaration, event_threshold, owner.scope.clone(), now_nanos());
        let spec = CaptureSpec {
            interceptions: probe.declaration.interceptions.clone(),
            reach: probe.reach.clone(),
            // Other tenants' code names threads too, often after its work.
            thread_names: event_threshold.is_some() && probe.tenant.is_none(),
            time_share,
        };
        let capture = Arc::new(Capture::start(&self.weaving, env, spec, predecessor)?);
        let shared = Arc::new(Shared {
            probe,
            capture,
            samples: owner.samples.clone(),
            ledger: ledger.into(),
            health: health.into(),
        });

        let ((keep_going, stop), (is_running, finished)) = (channel::bounded(0), channel::bounded(0));
        let on_thread = shared.clone();
        let spawned = self.sandbox.spawn_probe(&plan.probe, move |handler| {
            contain(|| Runner::new(&on_thread, handler).run(&stop, &errands));
            on_thread.ledger.lock().close(now_nanos());
            drop::<Sender<()>>(is_running);
        });
        spawned.inspect_err(|_| unweave(env, &shared.capture))?;
        Ok(Running {
            plan: plan.clone(),
            owner,
            shared,
            keep_going: Arc::new(Some(keep_going).into()),
            finished,
        })
    }

    fn errands(&self, env: &mut Env) -> Result<Errands> {
        if let Some(errands) = &*self.errands.lock() {
            return Ok(errands.clone());
        }
        let errands = Errands::start(self.weaving.vm(), env)?;
        Ok(self.errands.lock().insert(errands).clone())
    }

    /// Has every probe handle what is left, and waits for them until the deadline.
    pub fn finish(&self, deadline: Instant) {
        let (all, errands) = (self.snapshot(), self.errands.lock().clone());
        errands.iter().for_each(|errands| errands.sweep(deadline));
        all.iter().for_each(Running::stop);
        for running in all {
            let _ = running.finished.recv_deadline(deadline);
            let (probe, dropped) = (&running.plan.probe, running.shared.health.lock().plugin.dropped);
            if !running.is_finished() {
                running.shared.ledger.lock().close(now_nanos());
                log::warn!("{probe} had not finished when the JVM exited, so its last calls are lost");
            } else if dropped > 0 {
                log::warn!("{probe} lost {dropped} calls, because it fell behind or was stopped");
            }
        }
    }

    /// Sends each probe's interval to its owner's reporters.
    pub fn report(
        &self,
        identity: &Identity,
        config: &Config,
        epoch_millis: u64,
        is_final: bool,
    ) -> Vec<ProbeHealth> {
        let report = |running: &Running| {
            let is_last = is_final || running.is_finished();
            let mut submit = |batch| running.owner.reporters.submit(Arc::new(batch));
            let mut ledger = running.shared.ledger.lock();
            ledger.report(
                &mut Encoder::new(identity, config, epoch_millis, &mut submit),
                now_nanos(),
                is_last,
            );
            if is_last && running.is_stopped() && !is_final {
                self.running.lock().retain(|other| !Arc::ptr_eq(&other.shared, &running.shared));
            }
            ProbeHealth { dropped_records: ledger.dropped_records(), ..running.shared.health.lock().clone() }
        };
        self.snapshot().iter().map(report).collect()
    }

    /// Each is named `TENANT/REPORTER`.
    pub fn health_of_tenants_reporters(&self) -> Vec<PluginHealth> {
        let tenants = self.tenants.lock();
        let health = tenants.iter().flat_map(|(tenant, owner)| {
            let health = owner.reporters.health().into_iter();
            health.map(move |health| PluginHealth { name: format!("{tenant}/{}", health.name), ..health })
        });
        health.collect()
    }

    /// Closes the reporters of the operator and of every tenant, side by side.
    pub fn close_reporters(&self, deadline: Instant) {
        let of_probes = self.snapshot().into_iter().map(|running| running.owner);
        let mut owners: Vec<_> = [self.operator.clone()]
            .into_iter()
            .chain(self.tenants.lock().values().cloned())
            .chain(of_probes)
            .collect();
        owners.sort_by_key(Arc::as_ptr);
        owners.dedup_by_key(|owner| Arc::as_ptr(owner));
        Reporters::close_all(owners.iter().map(|owner| &*owner.reporters), deadline);
    }

    fn snapshot(&self) -> Vec<Running> {
        self.running.lock().clone()
    }
}

fn plan(probe: &Probe, all: &[Probe], config: &Config) -> Plan {
    let tenant = probe.tenant.as_ref().map(|name| &config.tenants[name]);
    let config = tenant.map_or(config, |tenant| &tenant.config);
    let keeps_events = probe.declaration.events
        && config.probe_events.iter().any(|name| name == "*" || name == probe.name());
    let sharing = all.iter().filter(|other| other.tenant == probe.tenant).count();
    Plan {
        probe: probe.clone(),
        event_threshold: keeps_events.then_some(config.probe_event_threshold),
        time_share: tenant.map(|tenant| tenant.budget / sharing as f64),
    }
}
