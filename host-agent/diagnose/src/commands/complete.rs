//! The shell's completion of classes and methods.

use std::collections::BTreeSet;

use anyhow::Result;
use sandweft_jvm::Env;
use sandweft_model::control::Reply;
use sandweft_model::control::complete::{Complete, Completions};
use sandweft_model::pattern::matches_wildcards;

use crate::Session;
use crate::following::with_loaded;

const MAX_NAMES: usize = 500;

pub fn run(session: &mut Session, env: &mut Env, Complete { prefix, of_class }: Complete) -> Result<()> {
    let vm = session.vm;
    let names: BTreeSet<String> = with_loaded(vm, env, |_, loaded| {
        Ok(match of_class {
            Some(pattern) => {
                let classes =
                    loaded.iter().filter(|class| matches_wildcards(&pattern, &class.name)).take(MAX_NAMES);
                let methods = classes.flat_map(|class| vm.declared_methods(&class.class).unwrap_or_default());
                methods
                    .map(|method| method.name)
                    .filter(|name| name.starts_with(&prefix) && name != "<clinit>")
                    .collect()
            }
            None => {
                // One package at a time, as a shell goes through folders.
                let next_part = |name: &str| {
                    Some(format!(
                        "{prefix}{}",
                        name.strip_prefix(&prefix)?.split_inclusive('.').next().unwrap_or("")
                    ))
                };
                let usable = loaded.iter().filter(|class| vm.is_modifiable(&class.class));
                usable.filter_map(|class| next_part(&class.name)).collect()
            }
        })
    })?;
    session.send(Reply::Completions(Completions { names: names.into_iter().take(MAX_NAMES).collect() }))
}
