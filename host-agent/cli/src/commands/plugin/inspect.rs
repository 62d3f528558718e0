//! `sandweft plugin inspect`: what a plugin is and asks for, without running it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use sandweft_model::Grants;
use sandweft_model::interception::Interception;
use sandweft_model::probe::Declaration;
use sandweft_model::problem::Printable;
use sandweft_sandbox::{Manifest, Sandbox, WIT_VERSION, World, parse_declaration};
use serde_json::Value;

use super::project::Component;
use crate::terminal::bytes;

/// Show a plugin's world, version and options, and the grants that it asks for
#[derive(clap::Args)]
pub struct Args {
    /// A .wasm file, a project folder, or the name of a bundled plugin
    #[arg(default_value = ".")]
    plugin: PathBuf,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let sandbox = Sandbox::new(sandweft_bundled::PLUGINS);
        // A reporter and a probe may share a name.
        let bundled: Vec<_> =
            sandbox.bundled().filter(|(bundled, _)| self.plugin.as_os_str() == bundled.name).collect();
        for (bundled, manifest) in &bundled {
            let declaration =
                (bundled.world == World::Probe).then(|| parse_declaration(bundled.declaration.as_bytes()));
            print(manifest, bundled.world, WIT_VERSION, declaration.transpose()?.as_ref(), Vec::new())?;
        }
        if !bundled.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        let Component { bytes: code, inspection, .. } = Component::read(&self.plugin)?;
        let of_file = vec![
            ("Imports", by_namespace(&inspection.imports)),
            ("Size", vec![bytes(code.len() as f64)]),
            ("sha256", vec![inspection.sha256.clone()]),
        ];
        print(
            &inspection.manifest,
            inspection.world,
            &inspection.wit_version,
            inspection.declaration.as_ref(),
            of_file,
        )?;
        inspection.ensure_supported()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// `sandweft: log, stdout` and `wasi: cli, clocks`: our own interfaces, and the packages of all others.
fn by_namespace(imports: &[String]) -> Vec<String> {
    let mut namespaces = BTreeMap::<&str, BTreeSet<&str>>::new();
    for import in imports {
        let (namespace, rest) = import.split_once(':').unwrap_or(("other", import));
        let name = rest.strip_prefix("plugin/").unwrap_or(rest).split(['/', '@']).next();
        namespaces.entry(namespace).or_default().extend(name);
    }
    let line = |(namespace, names)| format!("{namespace}: {}", Vec::from_iter(names).join(", "));
    namespaces.into_iter().map(line).collect()
}

fn print(
    manifest: &Manifest,
    world: World,
    wit_version: &str,
    declaration: Option<&Declaration>,
    more: Vec<(&str, Vec<String>)>,
) -> anyhow::Result<()> {
    let options = manifest.options.iter().map(|(key, option)| {
        let help = Some(&option.help).filter(|help| !help.is_empty()).map(|help| format!(": {help}"));
        let variable = option.env.as_ref().map(|name| format!(" [variable: {name}]"));
        let default = option.default.as_ref().map(|value| format!(" [default: {value}]"));
        [Some(key.clone()), help, variable, default].into_iter().flatten().collect()
    });
    let call = declaration.map(|declaration| declaration.calls.clone()).unwrap_or_default();
    let mut grants: Vec<_> = given(&Grants { call, ..manifest.grants.clone() })?
        .map(|(key, value)| format!("{key}: {value}"))
        .collect();
    if grants.is_empty() {
        grants.push("nothing".into());
    }
    let rows = [
        ("Name", vec![manifest.name.clone()]),
        ("Version", vec![manifest.version.clone()]),
        ("About", vec![manifest.description.clone()]),
        ("World", vec![format!("{world} of sandweft:plugin@{wit_version}")]),
        ("Options", options.collect()),
        ("Asks for", grants),
        (
            "Sees",
            declaration
                .iter()
                .flat_map(|declaration| &declaration.interceptions)
                .flat_map(describe)
                .collect(),
        ),
    ];
    let mut out = io::stdout().lock();
    for (mut label, lines) in rows.into_iter().chain(more) {
        for line in lines.iter().filter(|line| !line.is_empty()) {
            writeln!(out, "{:10}{}", std::mem::take(&mut label), Printable(line))?;
        }
    }
    Ok(())
}

/// Its methods, and under them all that it captures.
fn describe(interception: &Interception) -> Vec<String> {
    let Interception { methods, when, enter, exit, nested, stack, .. } = interception;
    let nested = nested.as_deref().unwrap_or_default();
    let captured =
        [("when", when.as_slice()), ("at entry", enter), ("at exit", exit), ("when nested", nested)]
            .into_iter();
    let captured =
        captured.flat_map(|(point, values)| values.iter().map(move |value| format!("    {point}: {value}")));
    methods
        .iter()
        .map(ToString::to_string)
        .chain(captured)
        .chain(stack.then(|| "    and its stack".into()))
        .collect()
}

/// The grants that are not empty, as the keys and values of `allow` in a config file.
pub fn given(grants: &Grants) -> anyhow::Result<impl Iterator<Item = (String, Value)> + use<>> {
    let all: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(grants)?)?;
    let is_empty =
        |value: &Value| value.is_null() || value == false || value.as_array().is_some_and(Vec::is_empty);
    Ok(all.into_iter().filter(move |(_, value)| !is_empty(value)))
}
