//! A plugin whose code is checked, compiled and linked.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use sandweft_model::Problem;
use wasmtime::Engine;
use wasmtime::component::{Component, InstancePre};

use crate::code::cache;
use crate::code::component::{Inspection, inspect, read_plugin};
use crate::code::manifest::Manifest;
use crate::host::context::Context;
use crate::host::{Host, tls};
use crate::sandbox::{Runtime, Sandbox, WasiRuntime};
use crate::spec::{Source, Spec};
use crate::text::printable;

/// Compiling takes a few seconds and tens of megabytes for each MiB, which is the application's loss.
pub const MAX_BACKGROUND_COMPILE_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Run,
    /// Leaves the cache as it is.
    Check,
}

#[derive(Clone)]
pub(crate) struct Plugin {
    pub spec: Spec,
    /// Of the file that was loaded.
    pub sha256: Option<String>,
    pub runtime: Arc<Runtime>,
    pub wasi: Option<Arc<WasiRuntime>>,
    pub linked: InstancePre<Host>,
    manifest: Manifest,
}

impl Plugin {
    pub fn load(sandbox: &Sandbox, spec: Spec, purpose: Purpose) -> Result<Self> {
        if !spec.grants.trust.is_empty() || spec.grants.identity.is_some() {
            tls::client_config(&spec.grants, rustls::RootCertStore::empty())?;
        }
        let runtime = sandbox.runtime()?;
        let Source::File { path, sha256 } = &spec.source else {
            let bundled = sandbox
                .bundled()
                .find(|(bundled, _)| bundled.name == spec.name && bundled.world == spec.world);
            let component = bundled.context("it is not bundled")?.0.load(&runtime.engine)?;
            let linked = runtime.linker.instantiate_pre(&component)?;
            return Ok(Self {
                spec,
                sha256: None,
                runtime,
                wasi: None,
                linked,
                manifest: Manifest::default(),
            });
        };
        let (bytes, inspection) = read_pinned(path, sha256.as_deref())?;
        let uses_wasi = inspection.imports.iter().any(|import| import.starts_with("wasi:"));
        let wasi = uses_wasi.then(|| runtime.wasi()).transpose()?;
        let link = || {
            ensure!(inspection.world == spec.world, "it is a {}, not a {}", inspection.world, spec.world);
            let component = compile(&runtime.engine, &bytes, &inspection.sha256, path, purpose)?;
            let linker = wasi.as_ref().map_or(&runtime.linker, |wasi| &wasi.linker);
            let linked = linker.instantiate_pre(&component).map_err(anyhow::Error::from);
            linked.context("it needs an import that this agent does not offer")
        };
        let linked = link().with_context(|| cannot_load(path))?;
        Ok(Self {
            spec,
            sha256: Some(inspection.sha256),
            runtime,
            wasi,
            linked,
            manifest: inspection.manifest,
        })
    }

    pub fn new_context(&self, is_rehearsal: bool) -> Arc<Context> {
        let mut spec = self.spec.clone();
        self.manifest.fill_defaults(&mut spec.options);
        Arc::new(Context::new(spec, is_rehearsal))
    }
}

pub(crate) fn problem(name: &str, error: &anyhow::Error) -> Problem {
    Problem::new(format!("plugin {name}: {}", printable(&format!("{error:#}"))))
}

fn cannot_load(path: &Path) -> String {
    format!("cannot load {}", path.display())
}

/// Reads a component that this agent can run and, if a digest is given, that has it.
pub(crate) fn read_pinned(path: &Path, sha256: Option<&str>) -> Result<(Vec<u8>, Inspection)> {
    let read = || {
        let bytes = read_plugin(path)?;
        let inspection = inspect(&bytes)?;
        let found = &inspection.sha256;
        let pinned = sha256.unwrap_or(found);
        ensure!(pinned == found, "its sha256 is {found}, but the config pins {pinned}");
        inspection.ensure_supported()?;
        Ok((bytes, inspection))
    };
    read().with_context(|| cannot_load(path))
}

fn compile(engine: &Engine, bytes: &[u8], sha256: &str, path: &Path, purpose: Purpose) -> Result<Component> {
    let entry = cache::Entry::open(engine, sha256, purpose == Purpose::Run);
    let mut trouble =
        entry.as_ref().err().filter(|_| purpose == Purpose::Run).map(|error| format!("{error:#}"));
    if let Ok(entry) = &entry {
        match entry.load(engine) {
            Ok(Some(component)) => return Ok(component),
            Ok(None) => {}
            Err(error) => trouble = Some(format!("cannot use {}: {error:#}", entry.path.display())),
        }
    }
    ensure!(
        bytes.len() <= MAX_BACKGROUND_COMPILE_BYTES,
        "above {} MiB a plugin is not compiled inside the JVM; run `sandweft plugin compile {}` as this user{}",
        MAX_BACKGROUND_COMPILE_BYTES >> 20,
        path.display(),
        trouble.map(|trouble| format!(" ({trouble})")).unwrap_or_default()
    );
    let component = Component::new(engine, bytes)?;
    if let (Ok(entry), Purpose::Run) = (entry, purpose)
        && let Err(error) = entry.store(&component)
    {
        trouble = Some(format!("cannot write {}: {error:#}", entry.path.display()));
    }
    if let Some(trouble) = trouble {
        log::warn!("{} was compiled afresh: {trouble}", path.display());
    }
    Ok(component)
}
