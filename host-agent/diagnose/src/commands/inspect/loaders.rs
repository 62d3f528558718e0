//! `classloader`

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use sandweft_jvm::{Env, JClass, Vm};
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::classes::{Classloader, LoaderFacts, LoaderView};

use super::classes::describe;
use super::loaded::{Classes, Loaded, Loader};
use super::query::{Given, Query, ask};

const BOOT: &str = "BootstrapClassLoader";

pub fn run(vm: Vm, env: &mut Env, arguments: &Classloader) -> Result<Finding> {
    let classes = Classes::read(vm, env)?;
    let chosen = classes.of_chosen_loader(env, &arguments.loader)?;
    let loader = match chosen {
        Some(loaded) => loaded.loader(vm, env)?,
        None => Query::new(vm, "@java.lang.ClassLoader@getSystemClassLoader()")?
            .objects(env, Given::default())?
            .pop(),
    };
    let given = Given { subject: loader.as_deref(), ..Given::default() };
    if let Some(name) = &arguments.load {
        let load = Query::new(vm, "@java.lang.Class@forName(instances[0], false, #this)")?;
        let class =
            load.objects(env, Given { texts: &[name], ..given })?.pop().context("it loaded nothing")?;
        let class = env.new_cast_local_ref::<JClass>(&class)?;
        let loaded = Loaded { name: name.clone(), loader_hash: vm.loader_hash(env, &class)?, class };
        return Ok(Finding::Sc { classes: vec![describe(vm, env, &loaded)?] });
    }
    if let Some(resource) = &arguments.resource {
        let search = "#all = #this == null ? @java.lang.ClassLoader@getSystemResources(instances[0]) : #this.getResources(instances[0]),
            @java.util.Collections@list(#all).{toString()}";
        return Ok(Finding::Urls { urls: ask(vm, env, search, Given { texts: &[resource], ..given })? });
    }
    if chosen.is_some() && !arguments.all {
        // From JDK 9 the application's loader is no URLClassLoader, but keeps its path in the same field.
        let urls = "(#this instanceof java.net.URLClassLoader ? #this : #this.ucp).getURLs().{toString()}";
        let urls: Option<_> = ask(vm, env, urls, given).ok().flatten();
        return Ok(Finding::Urls {
            urls: urls.context("this class loader keeps no list of URLs; -a lists its classes")?,
        });
    }
    let mut loaders = survey(vm, env, &classes, arguments.all)?;
    loaders.retain(|facts| chosen.is_none_or(|chosen| facts.hash == chosen.facts().loader_hash));
    let view = match arguments {
        Classloader { tree: true, .. } => LoaderView::Tree,
        Classloader { list: true, .. } | Classloader { all: true, .. } => LoaderView::List,
        _ => LoaderView::Types,
    };
    Ok(Finding::Classloader { loaders, view })
}

/// Every loader that has defined a class, and the parents of those.
fn survey(vm: Vm, env: &mut Env, classes: &Classes, with_classes: bool) -> Result<Vec<LoaderFacts>> {
    let (describe, parent) = (
        Query::new(vm, "{#this.class.name, id(#this), id(#this.getParent())}")?,
        Query::new(vm, "#this.getParent()")?,
    );
    let facts = |class_name, hash: u32, parent: Option<u32>| LoaderFacts {
        class_name,
        hash: format!("{hash:x}"),
        parent_hash: parent.map(|hash| format!("{hash:x}")),
        class_count: 0,
        classes: Vec::new(),
    };
    let mut loaders = BTreeMap::from([(0, facts(BOOT.into(), 0, None))]);
    for loaded in classes.representatives() {
        let mut next: Option<Loader> = loaded.loader(vm, env)?;
        while let Some(loader) = next {
            let (name, hash, parent_hash): (String, u32, Option<u32>) =
                describe.read(env, Given::subject(&loader))?;
            if loaders.insert(hash, facts(name, hash, parent_hash.or(Some(0)))).is_some() {
                break;
            }
            next = parent.objects(env, Given::subject(&loader))?.pop();
        }
    }
    for loaded in &classes.all {
        if let Some(loader) = loaders.get_mut(&loaded.loader_hash) {
            loader.class_count += 1;
            loader.classes.extend(with_classes.then(|| loaded.name.clone()));
        }
    }
    let mut loaders: Vec<LoaderFacts> = loaders.into_values().collect();
    loaders.sort_by_key(|loader| std::cmp::Reverse(loader.class_count));
    Ok(loaders)
}
