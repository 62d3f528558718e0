//! One store, and calls into it under the plugin's limits. Every world runs on this.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use wasmtime::{Store, Trap, UpdateDeadline, WasmBacktrace};

use crate::host::Host;
use crate::host::context::{Context, Rehearsed};
use crate::plugin::Plugin;
use crate::sandbox::{Runtime, WasiRuntime};
use crate::text::printable;

/// The most that one call may pass to the host, as arguments or as its result.
const MAX_TRANSFER_BYTES: usize = 16 << 20;
/// A guest's handles to its own resources take the host's memory too.
const MAX_HANDLES: usize = 10_000;

/// Why a call did not return. The instance cannot be used again.
pub(crate) enum Stopped {
    Trap(String),
    Rehearsed,
}

impl std::fmt::Display for Stopped {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Trap(reason) => formatter.write_str(reason),
            Self::Rehearsed => Rehearsed.fmt(formatter),
        }
    }
}

impl From<wasmtime::Error> for Stopped {
    fn from(error: wasmtime::Error) -> Self {
        if error.is::<Rehearsed>() {
            return Self::Rehearsed;
        }
        let cause = error.root_cause().to_string();
        let reason = match error.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => "it ran out of stack".into(),
            Some(_) => {
                let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames);
                let function = frames.and_then(|frames| frames.first()?.func_name());
                function.map_or(cause.clone(), |function| format!("{cause}, in {function}"))
            }
            None if cause.contains("too much data is being copied") => {
                format!("it passed the host more than {} MiB at once", MAX_TRANSFER_BYTES >> 20)
            }
            None => cause,
        };
        Self::Trap(printable(&reason))
    }
}

/// `Exports` is the world's bindings.
pub(crate) struct Instance<Exports> {
    exports: Exports,
    guarded: GuardedStore,
}

struct GuardedStore {
    store: Store<Host>,
    runtime: Arc<Runtime>,
    wasi: Option<Arc<WasiRuntime>>,
}

impl<Exports> Instance<Exports> {
    /// The caller must be on a thread from `spawn_guest_thread`.
    pub fn start(
        plugin: &Plugin,
        context: Arc<Context>,
        not_after: Option<Instant>,
        bind: impl FnOnce(&mut Store<Host>, &wasmtime::component::Instance) -> wasmtime::Result<Exports>,
    ) -> Result<Self, Stopped> {
        let mut store = Store::new(&plugin.runtime.engine, Host::new(context));
        if plugin.wasi.is_some() {
            store.data_mut().enable_wasi().map_err(|error| Stopped::Trap(format!("{error:#}")))?;
        }
        store.limiter(|host| &mut host.memory);
        store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
        store.set_max_component_handles(MAX_HANDLES);
        store.epoch_deadline_callback(|store| {
            store.data().context.check_deadline()?;
            store.data().check_wasi_disk_use()?;
            Ok(UpdateDeadline::Continue(1))
        });
        let mut guarded = GuardedStore { store, runtime: plugin.runtime.clone(), wasi: plugin.wasi.clone() };
        let exports = guarded.call(not_after, |store| {
            let instance = plugin.linked.instantiate(&mut *store)?;
            bind(store, &instance)
        })?;
        Ok(Self { exports, guarded })
    }

    /// The deadline is `limits.call` from now, or `not_after` if that is sooner.
    pub fn call<T>(
        &mut self,
        not_after: Option<Instant>,
        call: impl FnOnce(&Exports, &mut Store<Host>) -> wasmtime::Result<T>,
    ) -> Result<T, Stopped> {
        self.guarded.call(not_after, |store| call(&self.exports, store))
    }

    pub fn host(&self) -> &Host {
        self.guarded.store.data()
    }
}

impl GuardedStore {
    fn call<T>(
        &mut self,
        not_after: Option<Instant>,
        call: impl FnOnce(&mut Store<Host>) -> wasmtime::Result<T>,
    ) -> Result<T, Stopped> {
        let _reactor = self.wasi.as_ref().map(|wasi| wasi.reactor.enter());
        let _ticking = self.runtime.ticker.during_call();
        self.store.data().context.begin_call(not_after);
        self.store.set_epoch_deadline(1);
        let outcome = call(&mut self.store);
        let host = self.store.data_mut();
        host.release_locks();
        let value = outcome?;
        if self.wasi.is_some() {
            // A sleep that the deadline cut short must not pass for one that ended.
            host.context.check_deadline()?;
            host.check_wasi_disk_use()?;
        }
        Ok(value)
    }
}
