//! The agent's half of `dump` and `jad`. Files are written, and the decompiler runs, in the CLI.

use anyhow::{Context, Result, ensure};
use sandweft_jvm::{Env, Vm};
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::classes::{Bytecode, Bytes, Dump, Jad};

use super::classes::describe;
use super::loaded::{Classes, Loaded, the_only};

/// Each costs the application a short pause.
const MAX_NESTED_CLASSES: usize = 50;
const HIDDEN: &str =
    "it is a lambda's or another hidden class, whose bytes the JVM does not keep; name its host class";

pub fn dump(vm: Vm, env: &mut Env, arguments: &Dump) -> Result<Finding> {
    let classes = Classes::read(vm, env)?;
    let mut found = classes.matching(env, &arguments.classes)?;
    found.retain(|loaded| vm.is_modifiable(&loaded.class));
    ensure!(!found.is_empty(), HIDDEN);
    let (count, limit) = (found.len(), arguments.limit);
    ensure!(
        count <= limit,
        "{count} classes match, and each costs a short pause; narrow the pattern, or pass -l {count}"
    );
    Ok(Finding::Bytecode {
        classes: found.into_iter().map(|loaded| read(vm, loaded)).collect::<Result<_>>()?,
    })
}

/// The class, then those nested in it, which a decompiler puts back in their places.
pub fn with_nested_classes(vm: Vm, env: &mut Env, arguments: &Jad) -> Result<Finding> {
    let classes = Classes::read(vm, env)?;
    let outer = the_only(&classes.matching(env, &arguments.classes)?, "classes match")?;
    ensure!(vm.is_modifiable(&outer.class), HIDDEN);
    let prefix = format!("{}$", outer.name);
    let nested = classes.all.iter().filter(|loaded| {
        loaded.name.starts_with(&prefix)
            && loaded.loader_hash == outer.loader_hash
            && vm.is_modifiable(&loaded.class)
    });
    let first = Bytecode { class: describe(vm, env, outer)?, ..read(vm, outer)? };
    let nested = nested.take(MAX_NESTED_CLASSES).filter_map(|loaded| read(vm, loaded).ok());
    Ok(Finding::Bytecode { classes: [first].into_iter().chain(nested).collect() })
}

fn read(vm: Vm, loaded: &Loaded) -> Result<Bytecode> {
    let bytes = vm.running_bytecode(&loaded.class).with_context(|| format!("cannot read {}", loaded.name))?;
    Ok(Bytecode { class: loaded.facts(), bytes: Bytes(bytes) })
}
