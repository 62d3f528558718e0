//! A probe's instance under supervision, which keeps the contract in `wit/probe.wit`.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use log::Level;
use sandweft_model::probe::wire::Flat;
use sandweft_model::record::{PluginHealth, PluginState};

use self::bindings::exports::sandweft::plugin::probing;
use super::Probe;
use crate::host::context::Context;
use crate::host::settings;
use crate::instance::{Instance, Stopped};
use crate::plugin::Plugin;
use crate::supervision::{Backoff, CpuShare, MAX_TRAPS, Traps, thread_cpu_time};
use crate::text::printable;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "probe",
        imports: { default: trappable },
        with: { "sandweft:plugin": crate::host::imports },
    });
}

type Guest = Instance<bindings::Probe>;

/// The inner error is the probe's own refusal.
fn open(plugin: &Plugin, context: &Arc<Context>) -> Result<Result<Guest, String>, Stopped> {
    let bind = |store: &mut _, instance: &_| bindings::Probe::new(store, instance);
    let mut guest = Guest::start(plugin, context.clone(), None, bind)?;
    let options = settings(&context.spec.options);
    let opened =
        guest.call(None, |world, store| world.sandweft_plugin_probing().call_open(store, &options))?;
    Ok(opened.map(|()| guest))
}

pub(super) fn rehearse(plugin: &Plugin) -> Result<()> {
    if plugin.wasi.is_some() && !plugin.spec.grants.write.is_empty() {
        // Its writes could not be held back.
        return Ok(());
    }
    match open(plugin, &plugin.new_context(true)) {
        Ok(Ok(_)) | Err(Stopped::Rehearsed) => Ok(()),
        Ok(Err(reason)) | Err(Stopped::Trap(reason)) => bail!(reason),
    }
}

pub struct Handler {
    label: String,
    /// None once it is disabled.
    loaded: Option<(Plugin, Arc<Context>)>,
    guest: Option<Guest>,
    backoff: Backoff,
    traps: Traps,
    cpu: CpuShare,
    health: PluginHealth,
}

impl Handler {
    pub(super) fn new(probe: &Probe, plugin: Result<Plugin>) -> Self {
        let mut handler = Self {
            label: probe.to_string(),
            loaded: None,
            guest: None,
            backoff: Backoff::default(),
            traps: Traps::default(),
            cpu: CpuShare::starting_now(),
            health: PluginHealth { name: probe.name().into(), ..PluginHealth::default() },
        };
        match plugin {
            Ok(plugin) => handler.loaded = Some((plugin.clone(), plugin.new_context(false))),
            Err(error) => handler.disable(&format!("{error:#}")),
        }
        handler
    }

    /// Makes an instance if there is none, and says whether there is one now.
    pub fn ensure_open(&mut self) -> bool {
        if let (None, Some((plugin, context))) = (&self.guest, &self.loaded) {
            match open(plugin, context) {
                Ok(Ok(guest)) => (self.guest, self.health.state) = (Some(guest), PluginState::Running),
                Ok(Err(reason)) => self.disable(&reason),
                Err(stopped) => self.trapped(&stopped),
            }
        }
        self.guest.is_some()
    }

    /// Checked answers to `count` events. None means that the instance is gone, with all that it knew.
    pub fn handle(&mut self, events: Flat, count: usize) -> Option<Flat> {
        let events = probing::Flat { words: events.words, text: events.text };
        let answered = self
            .guest
            .as_mut()?
            .call(None, |world, store| world.sandweft_plugin_probing().call_handle(store, &events));
        let checked = answered.and_then(|probing::Flat { words, text }| {
            let answers = Flat { words, text };
            answers.check_answers(count).map(|()| answers).map_err(Stopped::Trap)
        });
        let answers = checked.inspect_err(|stopped| self.trapped(stopped)).ok()?;
        self.health.delivered += count as u64;
        self.traps.note_success();
        mem::take(&mut self.backoff);
        Some(answers)
    }

    /// None means what it does for [`Self::handle`].
    pub fn poll(&mut self) -> Option<Vec<f64>> {
        let polled =
            self.guest.as_mut()?.call(None, |world, store| world.sandweft_plugin_probing().call_poll(store));
        polled.inspect_err(|stopped| self.trapped(stopped)).ok()
    }

    /// How long its thread must wait, after a trap or for its share of the CPU.
    pub fn rest(&mut self) -> Duration {
        let Some((_, context)) = &self.loaded else { return Duration::ZERO };
        let (name, percent) = (&context.spec.name, context.spec.limits.cpu_percent);
        let throttled = self.cpu.rest(percent);
        if !throttled.is_zero() {
            context
                .notice(Level::Warn, &format!("is held to {percent}% of a core (plugins.{name}.limits.cpu)"));
        }
        throttled.max(
            self.backoff
                .until
                .map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now())),
        )
    }

    pub fn disable(&mut self, reason: &str) {
        let reason = printable(reason);
        log::error!("{} is disabled until its config or its file changes: {reason}", self.label);
        (self.loaded, self.guest) = (None, None);
        (self.health.state, self.health.last_error) = (PluginState::Disabled, Some(reason));
    }

    pub fn is_disabled(&self) -> bool {
        self.loaded.is_none()
    }

    pub fn health(&self) -> PluginHealth {
        let memory_bytes = self.guest.as_ref().map_or(0, |guest| guest.host().memory.used);
        PluginHealth { memory_bytes, cpu_nanos: thread_cpu_time().as_nanos() as u64, ..self.health.clone() }
    }

    fn trapped(&mut self, reason: &Stopped) {
        self.guest = None;
        self.backoff.fail();
        if self.traps.one_more() {
            return self.disable(&format!("it was stopped {MAX_TRAPS} times, last because: {reason}"));
        } else if let Some((_, context)) = &self.loaded {
            context.notice(Level::Warn, &format!("was stopped and will be restarted: {reason}"));
        }
        self.health.restarts += 1;
        (self.health.state, self.health.last_error) = (PluginState::Retrying, Some(reason.to_string()));
    }
}
