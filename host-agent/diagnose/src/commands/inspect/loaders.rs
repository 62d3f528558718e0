//! `classloader`

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use sandweft_jvm::{Env, JClass, Vm};
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::inspect::classes::{Classloader, LoaderFacts, LoaderView, Origin};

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
    if arguments.url_stat || arguments.url_classes {
        return Ok(Finding::Origins { origins: origins(vm, env, &classes, chosen, arguments.url_classes)? });
    }
    if chosen.is_some() && !arguments.all {
        let urls = urls_of(vm, env, given)
            .context("this class loader keeps no list of URLs; -a lists its classes")?;
        return Ok(Finding::Urls { urls });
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

fn urls_of(vm: Vm, env: &mut Env, loader: Given) -> Option<Vec<String>> {
    // From JDK 9 the application's loader is no URLClassLoader, but keeps its path in the same field.
    let urls = "(#this instanceof java.net.URLClassLoader ? #this : #this.ucp).getURLs().{toString()}";
    ask(vm, env, urls, loader).ok().flatten()
}

/// Each loader's URLs in its own order, then any others that its classes name. The boot loader's name none.
fn origins(
    vm: Vm,
    env: &mut Env,
    classes: &Classes,
    chosen: Option<&Loaded>,
    with_classes: bool,
) -> Result<Vec<Origin>> {
    let is_wanted = |loaded: &&Loaded| {
        loaded.loader_hash != 0 && chosen.is_none_or(|chosen| chosen.loader_hash == loaded.loader_hash)
    };
    let mut found = IndexMap::<(u32, String), Vec<&str>>::new();
    for loaded in classes.representatives().filter(is_wanted) {
        let loader = loaded.loader(vm, env)?;
        let urls = urls_of(vm, env, Given { subject: loader.as_deref(), ..Given::default() });
        found.extend(urls.into_iter().flatten().map(|url| ((loaded.loader_hash, url), Vec::new())));
    }
    let origin = Query::new(vm, "#this.getProtectionDomain().codeSource.location.toString()")?;
    // A lambda's class has the origin of its host, but was not read from there.
    for loaded in classes.all.iter().filter(is_wanted).filter(|loaded| !loaded.name.contains('/')) {
        if let Some(url) = origin.read(env, Given::subject(&loaded.class))? {
            found.entry((loaded.loader_hash, url)).or_default().push(&loaded.name);
        }
    }
    found.sort_by(|(one, _), _, (other, _), _| one.cmp(other));
    found.retain(|_, names| !with_classes || !names.is_empty());
    let describe = |((hash, url), names): ((u32, String), Vec<&str>)| Origin {
        url,
        loader_hash: format!("{hash:x}"),
        class_count: names.len(),
        classes: names.into_iter().filter(|_| with_classes).map(String::from).collect(),
    };
    Ok(found.into_iter().map(describe).collect())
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
