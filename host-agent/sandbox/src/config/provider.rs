//! The exports of the `config-provider` world.

use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use sandweft_model::config::names::YAML;
use sandweft_model::{Config, Entry, Origin, Problem};

use self::bindings::ConfigProvider;
use self::bindings::exports::sandweft::plugin::providing::{self, Provided};
use crate::Sandbox;
use crate::code::component::World;
use crate::host::settings;
use crate::instance::{Instance, Stopped};
use crate::plugin::{self, Plugin, Purpose};
use crate::spec::Spec;
use crate::text::printable;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "config-provider",
        imports: { default: trappable },
        with: { "sandweft:plugin": crate::host::imports },
    });
}

const MAX_ITEMS: usize = 10_000;
const MAX_BYTES: usize = 4 << 20;

/// Asks the provider `name` for its entries, and its problems with the parts that it left out.
pub(super) fn ask(
    sandbox: &Sandbox,
    config: &Config,
    name: &str,
    text: Option<&str>,
    deadline: Instant,
) -> Result<(Vec<Entry>, Vec<Problem>), Problem> {
    // Only the bundled parser speaks with the authority of the file.
    let file = config.config_file.as_ref().filter(|_| name == YAML);
    let origin = |line: u32| match file {
        Some(path) => Origin::File { path: path.clone(), line: (line > 0).then_some(line) },
        None => Origin::Provider { name: name.into() },
    };
    let problem = |providing::Problem { message, line }| {
        let place = if file.is_none() && line > 0 { format!("line {line}: ") } else { String::new() };
        Problem::at(&origin(line), place + &printable(&message))
    };
    let answer =
        call(sandbox, config, name, text, deadline).map_err(|error| plugin::problem(name, &error))?;
    let Provided { entries, problems } = answer.map_err(problem)?;
    let entry = |providing::Entry { section, key, values, line }| Entry {
        section,
        key,
        values,
        origin: origin(line),
    };
    Ok((entries.into_iter().map(entry).collect(), problems.into_iter().map(problem).collect()))
}

fn call(
    sandbox: &Sandbox,
    config: &Config,
    name: &str,
    text: Option<&str>,
    deadline: Instant,
) -> Result<Result<Provided, providing::Problem>> {
    let plugin =
        Plugin::load(sandbox, Spec::new(sandbox, config, name, World::ConfigProvider)?, Purpose::Run)?;
    let context = plugin.new_context(false);
    let options = settings(&context.spec.options);
    let bind = |store: &mut _, instance: &_| ConfigProvider::new(store, instance);
    let answer = Instance::start(&plugin, context, Some(deadline), bind)
        .and_then(|mut guest| {
            guest.call(Some(deadline), |world, store| {
                world.sandweft_plugin_providing().call_provide(store, &options, text)
            })
        })
        .map_err(|stopped: Stopped| anyhow!("it was stopped: {stopped}"))?;
    if let Ok(Provided { entries, problems }) = &answer {
        let bytes = |entry: &providing::Entry| {
            entry.values.iter().chain(&entry.section).map(String::len).sum::<usize>() + entry.key.len()
        };
        ensure!(
            entries.len() + problems.len() <= MAX_ITEMS
                && entries.iter().map(bytes).sum::<usize>() <= MAX_BYTES,
            "it returned more than {MAX_ITEMS} entries or {} MiB",
            MAX_BYTES >> 20
        );
    }
    Ok(answer)
}
