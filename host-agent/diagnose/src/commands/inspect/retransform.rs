//! `retransform`. A swap outlives `stop`: it is a fix, which must not vanish with the tool that made it.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use sandweft_collect::weaving::{Replacement, Weaving};
use sandweft_jvm::{Env, JClass};
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::classes::{ClassChoice, Retransform, Swap};
use sandweft_weaver::Class;

use super::loaded::{Classes, the_only};

const MAX_SWAPS: usize = 1000;

struct Swaps {
    last_id: u32,
    /// Oldest first.
    in_force: Vec<(u32, Arc<Replacement>)>,
}

static SWAPS: Mutex<Swaps> = Mutex::new(Swaps { last_id: 0, in_force: Vec::new() });

pub fn run(weaving: &Weaving, env: &mut Env, arguments: Retransform) -> Result<Finding> {
    let mut swaps = SWAPS.lock();
    let classes = Classes::read(weaving.vm(), env)?;
    let mut wanted = swaps.in_force.clone();
    if let Some(id) = arguments.delete {
        ensure!(wanted.iter().any(|(held, _)| *held == id), "no swap has the id {id}; -l lists them");
    }
    wanted.retain(|(id, _)| !arguments.delete_all && Some(*id) != arguments.delete);
    for (bytes, id) in arguments.files.into_iter().zip(swaps.last_id + 1..) {
        let name = Class::parse(&bytes.0).context("a class file is damaged")?.name().replace('/', ".");
        let choice = ClassChoice { class: name, is_regex: false, loader: arguments.loader.clone() };
        let loaded = the_only(&classes.matching(env, &choice)?, "class loaders have this class")?;
        wanted.push((
            id,
            Arc::new(Replacement {
                class_name: choice.class,
                loader_hash: loaded.loader_hash,
                bytes: bytes.0,
            }),
        ));
    }
    ensure!(wanted.len() <= MAX_SWAPS, "more than {MAX_SWAPS} swaps would be in force; undo some with -d");

    let is_in = |list: &[(u32, _)], id: u32| list.iter().any(|(held, _)| *held == id);
    let changed = wanted
        .iter()
        .chain(&swaps.in_force)
        .filter(|(id, _)| is_in(&wanted, *id) != is_in(&swaps.in_force, *id));
    let changed: Vec<&Replacement> = changed.map(|(_, replacement)| &**replacement).collect();
    let affected = classes.all.iter().filter(|loaded| {
        changed.iter().any(|swap| swap.class_name == loaded.name && swap.loader_hash == loaded.loader_hash)
    });
    let affected: Vec<&JClass> = affected.map(|loaded| &loaded.class).collect();
    let replacements = wanted.iter().map(|(_, replacement)| replacement.clone()).collect();
    weaving.set_replacements(replacements, &affected).map_err(|error| {
        anyhow!("the JVM refused, and nothing has changed: {error}. Only method bodies may differ, and the class file's version must suit this JVM")
    })?;
    swaps.last_id = wanted.iter().map(|(id, _)| *id).fold(swaps.last_id, u32::max);
    swaps.in_force = wanted;

    let entry = |(id, swap): &(u32, Arc<Replacement>)| Swap {
        id: *id,
        class_name: swap.class_name.clone(),
        loader_hash: format!("{:x}", swap.loader_hash),
    };
    Ok(Finding::Retransform { entries: swaps.in_force.iter().map(entry).collect() })
}
