//! The exports of the `reporter` world.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail};

pub(super) use self::bindings::exports::sandweft::plugin::reporting::{Batch, Failure};
use crate::host::context::Context;
use crate::host::settings;
use crate::instance::{Instance, Stopped};
use crate::plugin::Plugin;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "reporter",
        imports: { default: trappable },
        with: { "sandweft:plugin": crate::host::imports },
    });
}

pub(super) type Guest = Instance<bindings::Reporter>;

pub(super) enum Fault {
    Failed(Failure),
    Stopped(Stopped),
}

impl From<Stopped> for Fault {
    fn from(stopped: Stopped) -> Self {
        Self::Stopped(stopped)
    }
}

impl Guest {
    pub(super) fn open(
        plugin: &Plugin,
        context: &Arc<Context>,
        not_after: Option<Instant>,
    ) -> Result<Self, Fault> {
        let bind = |store: &mut _, instance: &_| bindings::Reporter::new(store, instance);
        let mut guest = Self::start(plugin, context.clone(), not_after, bind)?;
        let options = settings(&context.spec.options);
        guest
            .call(not_after, |world, store| world.sandweft_plugin_reporting().call_open(store, &options))?
            .map_err(Fault::Failed)?;
        Ok(guest)
    }

    pub(super) fn report(&mut self, batch: &Batch, not_after: Option<Instant>) -> Result<(), Fault> {
        self.call(not_after, |world, store| world.sandweft_plugin_reporting().call_report(store, batch))?
            .map_err(Fault::Failed)
    }

    pub(super) fn flush(&mut self, not_after: Option<Instant>) -> Result<(), Fault> {
        self.call(not_after, |world, store| world.sandweft_plugin_reporting().call_flush(store))?
            .map_err(Fault::Failed)
    }

    pub(super) fn wake(&mut self) -> Result<(), Fault> {
        Ok(self.call(None, |world, store| {
            store.data_mut().wake_at.take_if(|due| *due <= Instant::now());
            world.sandweft_plugin_reporting().call_wake(store)
        })?)
    }

    pub(super) fn close(mut self, not_after: Option<Instant>) -> Result<(), Fault> {
        Ok(self.call(not_after, |world, store| world.sandweft_plugin_reporting().call_close(store))?)
    }
}

/// Runs `open` up to its first effect, so that the reporter itself judges its options.
pub(crate) fn rehearse(plugin: &Plugin) -> Result<()> {
    let grants = &plugin.spec.grants;
    if plugin.wasi.is_some() && !grants.write.is_empty() {
        // Its writes would not pass the host's checks, and so could not be held back.
        return Ok(());
    }
    match Guest::open(plugin, &plugin.new_context(true), None) {
        Ok(_) | Err(Fault::Stopped(Stopped::Rehearsed)) => Ok(()),
        Err(Fault::Failed(Failure { message, .. }) | Fault::Stopped(Stopped::Trap(message))) => {
            bail!(message)
        }
    }
}
