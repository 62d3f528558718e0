//! Gathers one interval from every source and hands its records to the reporters.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::Receiver;
use sandweft_collect::calls::Calls;
use sandweft_collect::metrics::kernel::{self, CpuMeter};
use sandweft_collect::metrics::{JvmMetrics, JvmReading};
use sandweft_collect::sampler::Profiler;
use sandweft_collect::weaving::Weaving;
use sandweft_collect::{launch, own_cost};
use sandweft_jvm::{Env, Vm};
use sandweft_model::Config;
use sandweft_model::probe::ProbeHealth;
use sandweft_model::record::RecordKind;
use sandweft_pipeline::encoder::Encoder;
use sandweft_pipeline::identity::{DRIVER, Identity, Launch};
use sandweft_pipeline::metrics::{AgentStatus, CpuAndMemory};
use sandweft_pipeline::{epoch_millis, pauses, process_info};
use sandweft_sandbox::Reporters;

use crate::probes::Probes;

/// Skips named in the log per report. AgentStatus names them all.
const SKIPS_LOGGED: usize = 10;

pub struct Sources {
    pub probes: Arc<Probes>,
    pub weaving: Arc<Weaving>,
    pub profiler: &'static Profiler,
}

pub struct Interval {
    launch: Launch,
    identity: Identity,
    reporters: Arc<Reporters>,
    sources: Sources,
    jvm: JvmMetrics,
    cpu: CpuMeter,
    calls: Calls,
    began_millis: u64,
    threads_reported: i64,
    dropped_samples: u64,
    skips_reported: u64,
}

impl Interval {
    pub fn new(
        vm: Vm,
        env: &mut Env,
        config: &Config,
        sources: Sources,
        reporters: Arc<Reporters>,
    ) -> Result<Self> {
        let launch = launch::read(vm, env);
        let identity = identify(&launch, config, &uuid::Uuid::new_v4().to_string());
        let may_start_spark = identity.role == Some(DRIVER) || launch.class_path.contains("spark");
        Ok(Self {
            jvm: JvmMetrics::start(vm, env, may_start_spark && identity.app_id.is_none())?,
            launch,
            identity,
            reporters,
            sources,
            cpu: CpuMeter::default(),
            calls: Calls::default(),
            began_millis: epoch_millis(),
            threads_reported: 0,
            dropped_samples: 0,
            skips_reported: 0,
        })
    }

    /// A new config may say to look elsewhere for the application id.
    pub fn identify(&mut self, config: &Config) {
        let found = identify(&self.launch, config, &self.identity.process_uuid).app_id;
        self.identity.app_id = found.or(self.identity.app_id.take());
    }

    pub fn report_process(&self, config: &Config) {
        let mut submit = |batch| self.reporters.submit(Arc::new(batch));
        let mut encoder = Encoder::new(&self.identity, config, epoch_millis(), &mut submit);
        process_info::report(&mut encoder, &self.launch, config.redact);
    }

    pub fn ask_jvm(&self, config: &Config) -> Receiver<JvmReading> {
        self.jvm.request(config.thread_profiling)
    }

    pub fn finish_probes(&self, deadline: Instant) {
        self.sources.probes.finish(deadline);
    }

    pub fn drain(&mut self) {
        self.calls.drain();
    }

    /// `jvm` is None if the JVM did not answer in time. `patience` is how long full queues may be waited for.
    pub fn report(&mut self, config: &Config, jvm: Option<JvmReading>, is_final: bool, patience: Duration) {
        let JvmReading { memory, threads, spark_app_id } = jvm.unwrap_or_default();
        if let Some(app_id) = spark_app_id {
            self.identity.adopt_spark_app_id(&app_id);
        }
        self.calls.drain();
        let (stacks, gc_pauses) = self.sources.profiler.take();
        self.dropped_samples += stacks.dropped();

        let (now, reporters) = (epoch_millis(), self.reporters.clone());
        let until = Instant::now() + patience;
        let mut submit = |batch| reporters.submit_paced(Arc::new(batch), until);
        let mut encoder = Encoder::new(&self.identity, config, now, &mut submit);
        if !config.noop {
            encoder.record(RecordKind::CpuAndMemory, &CpuAndMemory { process: self.cpu.read(), jvm: memory });
            if let Some(mut threads) = threads {
                let started = threads.total_started_thread_count;
                threads.new_thread_count = started - std::mem::replace(&mut self.threads_reported, started);
                encoder.record(RecordKind::ThreadInfo, &threads);
            }
            if config.io_profiling {
                encoder.record(RecordKind::IO, &kernel::io());
            }
        }
        self.calls.report(&mut encoder);
        pauses::report(&mut encoder, &gc_pauses);
        stacks.report(&mut encoder, std::mem::replace(&mut self.began_millis, now));
        let probes = self.sources.probes.report(&self.identity, config, now, is_final);
        let status = self.status(is_final, probes);
        if !config.noop {
            encoder.record(RecordKind::AgentStatus, &status);
        }
    }

    fn status(&mut self, is_final: bool, probes: Vec<ProbeHealth>) -> AgentStatus {
        let (tally, mut plugins) = (&self.sources.weaving.tally, self.reporters.health());
        plugins.extend(self.sources.probes.health_of_tenants_reporters());
        let (skipped, skipped_methods) = (tally.take_reasons(), tally.skipped_methods());
        skipped.iter().take(SKIPS_LOGGED).for_each(|reason| log::warn!("not woven: {reason}"));
        let new_skips = skipped_methods - std::mem::replace(&mut self.skips_reported, skipped_methods);
        if new_skips > SKIPS_LOGGED as u64 {
            log::warn!(
                "not woven: {} more methods; see `skipped` in AgentStatus",
                new_skips - SKIPS_LOGGED as u64
            );
        }
        AgentStatus {
            is_final,
            agent_cpu_nanos: own_cost::total_nanos()
                + plugins
                    .iter()
                    .chain(probes.iter().map(|probe| &probe.plugin))
                    .map(|plugin| plugin.cpu_nanos)
                    .sum::<u64>(),
            woven_methods: tally.woven_methods(),
            skipped_methods,
            skipped,
            dropped_calls: self.calls.dropped_calls(),
            dropped_arguments: self.calls.dropped_arguments(),
            dropped_samples: self.dropped_samples,
            plugins,
            probes,
        }
    }

    /// Flushes the reporters, and says what never reached a record.
    pub fn close(&self, deadline: Instant) {
        for (count, what) in [
            (self.calls.dropped_calls(), "timed calls were dropped because the buffers were full"),
            (
                self.calls.dropped_arguments(),
                "arguments were dropped: too many distinct values, or toString threw",
            ),
            (
                self.dropped_samples,
                "samples were dropped: too many for one interval; lower metricInterval, or sample less often",
            ),
        ] {
            if count > 0 {
                log::warn!("{count} {what}");
            }
        }
        self.sources.probes.close_reporters(deadline);
    }
}

fn identify(launch: &Launch, config: &Config, process_uuid: &str) -> Identity {
    Identity::detect(launch, config, process_uuid, |name| std::env::var(name).ok())
}
