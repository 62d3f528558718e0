//! What all plugins share: the bundled ones, and an engine that is made on first use.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow};
use sandweft_model::{Config, Problem};
use wasmtime::Engine;
use wasmtime::component::{Component, Linker};

use crate::code::cache;
use crate::code::component::{World, inspect};
use crate::code::engine::{Bundled, WASM_STACK_BYTES, new_engine};
use crate::code::manifest::Manifest;
use crate::config::Snapshot;
use crate::host::{Host, wasi};
use crate::plugin::{self, Plugin, Purpose};
use crate::spec::Spec;
use crate::ticker::Ticker;

#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    bundled: &'static [Bundled],
    manifests: OnceLock<Vec<Manifest>>,
    runtime: Lazy<Runtime>,
    last_load: Mutex<Snapshot>,
}

pub(crate) struct Runtime {
    pub engine: Engine,
    pub ticker: Ticker,
    pub linker: Linker<Host>,
    wasi: Lazy<WasiRuntime>,
}

pub(crate) struct WasiRuntime {
    pub linker: Linker<Host>,
    pub reactor: tokio::runtime::Runtime,
}

/// Made on first use; a failure is tried again the next time.
struct Lazy<T>(Mutex<Option<Arc<T>>>);

impl<T> Lazy<T> {
    fn new() -> Self {
        Self(Mutex::new(None))
    }

    fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slot = crate::lock(&self.0);
        let value = slot.clone().map_or_else(|| make().map(Arc::new), Ok)?;
        Ok(slot.insert(value).clone())
    }
}

impl Runtime {
    fn new() -> Result<Self> {
        let engine = new_engine()?;
        let mut linker = Linker::new(&engine);
        Host::link(&mut linker)?;
        Ok(Self { ticker: Ticker::start(engine.clone())?, engine, linker, wasi: Lazy::new() })
    }

    pub fn wasi(&self) -> Result<Arc<WasiRuntime>> {
        self.wasi.get(|| {
            let mut linker = self.linker.clone();
            wasi::link(&mut linker)?;
            Ok(WasiRuntime { linker, reactor: wasi::new_reactor()? })
        })
    }
}

impl Sandbox {
    pub fn new(bundled: &'static [Bundled]) -> Self {
        let (manifests, last_load) = Default::default();
        Self(Arc::new(Shared { bundled, manifests, runtime: Lazy::new(), last_load }))
    }

    pub fn bundled(&self) -> impl Iterator<Item = (&'static Bundled, &Manifest)> {
        // The build has parsed each of them already.
        let parse = |plugin: &Bundled| Manifest::parse(plugin.manifest.as_bytes()).unwrap_or_default();
        self.0.bundled.iter().zip(self.0.manifests.get_or_init(|| self.0.bundled.iter().map(parse).collect()))
    }

    /// The option keys of the bundled plugins.
    pub fn bundled_keys(&self) -> Vec<&str> {
        self.bundled().flat_map(|(_, manifest)| manifest.options.keys().map(String::as_str)).collect()
    }

    /// Compiles a component of any size into the cache, and returns its place there.
    pub fn compile(&self, component: &[u8]) -> Result<PathBuf> {
        let inspection = inspect(component)?;
        inspection.ensure_supported()?;
        let engine = &self.runtime()?.engine;
        let entry = cache::Entry::open(engine, &inspection.sha256, true)?;
        if !matches!(entry.load(engine), Ok(Some(_))) {
            let compiled = Component::new(engine, component)?;
            entry.store(&compiled).with_context(|| format!("cannot write {}", entry.path.display()))?;
        }
        Ok(entry.path)
    }

    /// Checks every declared plugin's file, and has each reporter in use check its options. It writes
    /// nothing and connects to nothing.
    pub fn check_plugins(&self, config: &Config) -> Vec<Problem> {
        let unused = config.plugins.iter().filter(|(name, _)| {
            !config.reporters.contains(name)
                && !config.probes.contains(name)
                && config.config_provider.as_ref() != Some(name)
        });
        let mut problems: Vec<_> = unused
            .filter_map(|(name, declared)| {
                let read = plugin::read_pinned(&declared.path, declared.sha256.as_deref());
                read.err().map(|error| plugin::problem(name, &error))
            })
            .collect();
        problems.extend(self.check_probes(config));
        let owners = [config].into_iter().chain(config.tenants.values().map(|tenant| &tenant.config));
        for (config, name) in
            owners.flat_map(|config| config.reporters.iter().map(move |name| (config, name)))
        {
            let checked = Spec::new(self, config, name, World::Reporter)
                .and_then(|spec| self.rehearse_reporter(spec, Purpose::Check));
            problems.extend(checked.err().map(|error| plugin::problem(name, &error)));
        }
        problems
    }

    /// Loads a reporter and tries its options, on a thread that may run guests.
    pub(crate) fn rehearse_reporter(&self, spec: Spec, purpose: Purpose) -> Result<Plugin> {
        let sandbox = self.clone();
        let thread = spawn_guest_thread("rehearsal", move || {
            let plugin = Plugin::load(&sandbox, spec, purpose)?;
            crate::reporters::rehearse(&plugin)?;
            Ok(plugin)
        })?;
        thread.join().map_err(|_| anyhow!("an internal fault stopped its check"))?
    }

    pub(crate) fn runtime(&self) -> Result<Arc<Runtime>> {
        self.0.runtime.get(|| Runtime::new().context("cannot start the WebAssembly engine"))
    }

    pub(crate) fn last_load(&self) -> &Mutex<Snapshot> {
        &self.0.last_load
    }
}

/// Guests run only on these threads: on a smaller stack, endless recursion would kill the process.
pub(crate) fn spawn_guest_thread<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>> {
    const HOST_STACK_BYTES: usize = 7 << 20;
    let builder = thread::Builder::new().name(format!("sandweft-{name}"));
    builder.stack_size(WASM_STACK_BYTES + HOST_STACK_BYTES).spawn(work).context("cannot start a thread")
}
