//! `sandweft plugin test`: a plugin in the agent's own sandbox, with no JVM.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use log::LevelFilter;
use sandweft_model::config::names::check_plugin_name;
use sandweft_model::problem::Printable;
use sandweft_model::{Entry, Grants, options};
use sandweft_sandbox::{Loaded, Manifest, Sandbox, World};
use serde_json::Value;

use super::project::{Component, Project};
use super::{build, calls, compile, inspect, replay};
use crate::pair::Pair;
use crate::terminal::{count_of, say};

/// Run a plugin in the sandbox, under the agent's limits, with no JVM
///
/// A reporter is given records, a probe made-up calls, and a config provider is asked for its options. A project gets the grants that its
/// manifest asks for. A .wasm file, which may be someone else's, gets only stdout, records and config keys.
#[derive(clap::Args)]
pub struct Args {
    /// A project folder, which is built first if it has changed, or a .wasm file
    #[arg(default_value = ".")]
    plugin: PathBuf,

    /// For a reporter: an output folder, record file or console log to replay [default: built-in samples]
    #[arg(long, value_name = "PATH")]
    records: Vec<PathBuf>,

    /// For a config provider: the file whose text it is given
    #[arg(long, value_name = "FILE", conflicts_with = "records")]
    config_file: Option<String>,

    /// For a probe: the calls that it is given [default: the project's calls.json]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["records", "config_file"])]
    calls: Option<PathBuf>,

    /// Set one of the plugin's options
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Add a grant, such as connect=localhost:8086
    #[arg(long, value_name = "KEY=VALUE")]
    allow: Vec<String>,

    /// Change a limit, such as memory=32mb
    #[arg(long, value_name = "KEY=VALUE")]
    limit: Vec<String>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        if self.plugin.is_dir() {
            let project = Project::open(&self.plugin)?;
            if project.is_stale() {
                build::build(&project)?;
            }
        }
        let Component { path, inspection, .. } = Component::read(&self.plugin)?;
        let sandbox = Sandbox::new(sandweft_bundled::PLUGINS);
        // Loading says what is wrong, if this matters.
        let _ = compile::fill_cache(&sandbox, &path);
        log::set_max_level(LevelFilter::Debug);

        let name = Some(inspection.manifest.name.as_str())
            .filter(|name| check_plugin_name(name).is_ok())
            .unwrap_or("plugin");
        let mut entries = self.declaration(name, &path, &inspection.manifest)?;
        let load = |entries: &[Entry]| sandbox.load_with_entries(&options::format(entries));
        ensure!(
            self.calls.is_none() || inspection.world == World::Probe,
            "--calls is for a probe, and {name} is not one"
        );
        match inspection.world {
            World::Probe => {
                ensure!(
                    self.records.is_empty() && self.config_file.is_none(),
                    "{name} is a probe, which takes --calls"
                );
                // No Java runs here, so its calls cost nothing to grant.
                let asked = inspection.declaration.iter().flat_map(|declaration| &declaration.calls);
                entries.extend(asked.map(|call| Entry::literal(format!("plugins.{name}.allow.call"), call)));
                entries.push(Entry::option("probe", name));
                let (loaded, _) = load(&entries);
                ensure_no_problems(&loaded, name)?;
                let file =
                    self.calls.or_else(|| Some(self.plugin.join(calls::FILE)).filter(|file| file.is_file()));
                calls::run(&sandbox, &loaded.config, file.as_deref())?;
            }
            World::Reporter => {
                ensure!(
                    self.config_file.is_none(),
                    "--config-file is for a config provider, and {name} is a reporter"
                );
                entries.push(Entry::option("reporter", name));
                let (loaded, _) = load(&entries);
                ensure_no_problems(&loaded, name)?;
                replay::replay(&sandbox, &loaded.config, &self.records)?;
            }
            World::ConfigProvider => {
                ensure!(
                    self.records.is_empty(),
                    "--records is for a reporter, and {name} is a config provider"
                );
                entries.push(Entry::option("configProvider", name));
                entries.extend(self.config_file.iter().map(|file| Entry::literal("configFile", file)));
                let (loaded, provided) = load(&entries);
                print_provided(&provided)?;
                ensure_no_problems(&loaded, name)?;
                say(format_args!("{name} passed: it gave {}", count_of(provided.len() as u64, "option")));
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The entries under `plugins` that an operator would write.
    fn declaration(&self, name: &str, path: &Path, manifest: &Manifest) -> anyhow::Result<Vec<Entry>> {
        let path = path.to_str().context("the plugin's path is not UTF-8")?;
        let mut entries = vec![Entry::literal(format!("plugins.{name}.path"), path)];
        let mut options = BTreeMap::<String, Vec<String>>::new();
        for (flag, group, pairs) in [
            ("--set", "options", &self.set),
            ("--allow", "allow", &self.allow),
            ("--limit", "limits", &self.limit),
        ] {
            for pair in pairs {
                let Pair { key, value } = Pair::parse(flag, pair)?;
                entries.push(Entry::option(format!("plugins.{name}.{group}.{key}"), value));
                if group == "options" {
                    options.entry(key.into()).or_default().push(value.into());
                }
            }
        }
        manifest.fill_defaults(&mut options);
        let asked = manifest.grants_for(&options);
        let grants = match self.plugin.is_dir() {
            true => asked,
            false => Grants {
                stdout: true,
                records: vec!["*".into()],
                keys: vec!["*".into()],
                ..Grants::default()
            },
        };
        for (key, value) in inspect::given(&grants)? {
            let values = value.as_array().cloned().unwrap_or_else(|| vec![value]);
            let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
            entries.extend(
                values
                    .iter()
                    .map(|value| Entry::literal(format!("plugins.{name}.allow.{key}"), &text(value))),
            );
        }
        Ok(entries)
    }
}

fn ensure_no_problems(loaded: &Loaded, name: &str) -> anyhow::Result<()> {
    loaded.problems.iter().for_each(say);
    ensure!(loaded.problems.is_empty(), "{name} failed");
    Ok(())
}

fn print_provided(entries: &[Entry]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for Entry { section, key, values, .. } in entries {
        let section = section.as_ref().map(|tag| format!("override.{tag}.")).unwrap_or_default();
        values
            .iter()
            .try_for_each(|value| writeln!(out, "{}", Printable(&format!("{section}{key}={value}"))))?;
    }
    Ok(())
}
