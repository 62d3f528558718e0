//! The `probe` world: which probes a config names and whether they may run, and then running one.

mod handler;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow, ensure};
use sandweft_model::config::names::check_plugin_name;
use sandweft_model::interception::Reach;
use sandweft_model::probe::Declaration;
use sandweft_model::{Config, PluginConfig, Problem};

pub use self::handler::Handler;
use crate::code::component::{World, parse_declaration};
use crate::plugin::{self, Plugin, Purpose};
use crate::sandbox::{Sandbox, spawn_guest_thread};
use crate::spec::{Source, Spec};
use crate::text::printable;

/// Of the operator, and of each tenant. Each has a thread, and buffers of its own.
const MAX_PROBES: usize = 64;

/// A probe that may run as it is declared. Nothing of it has been compiled.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub tenant: Option<String>,
    pub declaration: Arc<Declaration>,
    pub reach: Reach,
    /// Its file is pinned to the one whose declaration was read.
    spec: Spec,
}

impl Probe {
    pub fn name(&self) -> &str {
        &self.spec.name
    }
}

/// How messages name a probe.
impl std::fmt::Display for Probe {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&label(self.tenant.as_deref(), self.name()))
    }
}

fn label(tenant: Option<&str>, name: &str) -> String {
    tenant.map_or_else(|| format!("probe {name}"), |tenant| format!("probe {name} of tenant {tenant}"))
}

fn refusal(tenant: Option<&str>, name: &str, error: &anyhow::Error) -> Problem {
    Problem::new(format!("{} is refused: {}", label(tenant, name), printable(&format!("{error:#}"))))
}

impl Sandbox {
    /// The operator's probes and every tenant's, and why any others are refused.
    pub fn probes(&self, config: &Config) -> (Vec<Probe>, Vec<Problem>) {
        let (mut probes, mut problems) = (Vec::new(), Vec::new());
        let tenants =
            config.tenants.iter().map(|(name, tenant)| (Some((name, &tenant.classes)), &tenant.config));
        for (owner, config) in [(None, config)].into_iter().chain(tenants) {
            let (tenant, classes) = (owner.map(|(name, _)| name.as_str()), owner.map(|(_, classes)| classes));
            let mut config = config.clone();
            for file in config.probe_dir.clone().into_iter().flat_map(|folder| {
                let files =
                    scan(&folder).with_context(|| format!("cannot read probeDir {}", folder.display()));
                files.map_or_else(|error| vec![Err(error)], |files| files.into_iter().map(Ok).collect())
            }) {
                let added = file.and_then(|file| {
                    add_scanned(&mut config, &file).with_context(|| file.display().to_string())
                });
                problems.extend(added.err().map(|error| Problem::new(printable(&format!("{error:#}")))));
            }
            for (position, name) in config.probes.iter().enumerate() {
                let probe = match position < MAX_PROBES {
                    true => self.probe(&config, name, tenant, classes),
                    false => Err(anyhow!("at most {MAX_PROBES} probes can run")),
                };
                match probe {
                    Ok(probe) => probes.push(probe),
                    Err(error) => problems.push(refusal(tenant, name, &error)),
                }
            }
            let strays =
                config.probe_events.iter().filter(|name| *name != "*" && !config.probes.contains(name));
            problems.extend(strays.map(|name| {
                Problem::new(format!(
                    "`probeEvents` names {}, which is not in use; add it to `probe`",
                    label(tenant, name)
                ))
            }));
        }
        (probes, problems)
    }

    fn probe(
        &self,
        config: &Config,
        name: &str,
        tenant: Option<&str>,
        classes: Option<&Vec<String>>,
    ) -> Result<Probe> {
        let mut spec = Spec::new(self, config, name, World::Probe)?;
        let (declaration, calls) = match &mut spec.source {
            Source::Bundled => {
                ensure!(
                    tenant.is_none(),
                    "the bundled probes intercept shared libraries, so they are the operator's"
                );
                let bundled =
                    self.bundled().find(|(bundled, _)| bundled.name == name && bundled.world == World::Probe);
                let declaration =
                    parse_declaration(bundled.context("it is not bundled")?.0.declaration.as_bytes())?;
                let calls = declaration.calls.clone();
                (declaration, calls)
            }
            Source::File { path, sha256 } => {
                let (_, inspection) = plugin::read_pinned(path, sha256.as_deref())?;
                *sha256 = Some(inspection.sha256);
                let declaration =
                    inspection.declaration.with_context(|| format!("it is a {}", inspection.world))?;
                (declaration, spec.grants.call.clone())
            }
        };
        if let Some(call) = declaration.calls.iter().find(|call| !calls.contains(call)) {
            return Err(anyhow!(
                "it calls {call}; {}",
                spec.advice("call", &format!("{:?}", declaration.calls))
            ));
        }
        let reach = Reach { classes: classes.cloned(), calls };
        reach.check(&declaration.interceptions).map_err(anyhow::Error::msg)?;
        Ok(Probe { tenant: tenant.map(String::from), declaration: Arc::new(declaration), reach, spec })
    }

    /// Starts the probe's thread, which loads its code and then does `work`.
    pub fn spawn_probe<T: Send + 'static>(
        &self,
        probe: &Probe,
        work: impl FnOnce(&mut Handler) -> T + Send + 'static,
    ) -> Result<JoinHandle<T>> {
        let (sandbox, loaded) = (self.clone(), probe.clone());
        spawn_guest_thread(probe.name(), move || {
            let plugin = Plugin::load(&sandbox, loaded.spec.clone(), Purpose::Run);
            work(&mut Handler::new(&loaded, plugin))
        })
    }

    /// As [`Self::probes`], and also has each probe check its options.
    pub(crate) fn check_probes(&self, config: &Config) -> Vec<Problem> {
        let (probes, mut problems) = self.probes(config);
        for probe in probes {
            let (sandbox, spec) = (self.clone(), probe.spec.clone());
            let rehearse = move || handler::rehearse(&Plugin::load(&sandbox, spec, Purpose::Check)?);
            let checked = spawn_guest_thread("rehearsal", rehearse).and_then(|thread| {
                thread.join().map_err(|_| anyhow!("an internal fault stopped its check"))?
            });
            problems
                .extend(checked.err().map(|error| refusal(probe.tenant.as_deref(), probe.name(), &error)));
        }
        problems
    }
}

/// The `.wasm` files of a folder, sorted.
pub(crate) fn scan(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files =
        std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    let is_hidden =
        |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    files.retain(|file| file.extension() == Some("wasm".as_ref()) && !is_hidden(file));
    files.sort();
    Ok(files)
}

/// A file that `plugins` declares keeps its name and grants from there. Any other has no grants.
fn add_scanned(config: &mut Config, file: &Path) -> Result<()> {
    let real = file.canonicalize()?;
    let declared =
        config.plugins.iter().find(|(_, plugin)| plugin.path.canonicalize().is_ok_and(|path| path == real));
    let name = match declared {
        Some((name, _)) => name.clone(),
        None => {
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            check_plugin_name(&name).map_err(anyhow::Error::msg)?;
            let is_free = !config.plugins.contains_key(&name) && !config.probes.contains(&name);
            ensure!(is_free, "another plugin is called {name}; rename the file");
            config
                .plugins
                .insert(name.clone(), PluginConfig { path: file.into(), ..PluginConfig::default() });
            name
        }
    };
    if !config.probes.contains(&name) {
        config.probes.push(name);
    }
    Ok(())
}
