//! Picks loaded classes by name and by loader.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail, ensure};
use sandweft_jvm::{Env, Global, JClass, JObject, Vm};
use sandweft_model::control::inspect::classes::{ClassChoice, ClassFacts, LoaderChoice};
use sandweft_model::control::names::NamePattern;
use sandweft_model::problem::{nearest, quote};

use super::query::{Given, Query};
use crate::hierarchy;

pub struct Loaded<'local> {
    pub class: JClass<'local>,
    pub name: String,
    pub loader_hash: u32,
}

pub type Loader = Global<JObject<'static>>;

impl Loaded<'_> {
    pub fn facts(&self) -> ClassFacts {
        ClassFacts { name: self.name.clone(), loader_hash: format!("{:x}", self.loader_hash), details: None }
    }

    /// None is the boot loader.
    pub fn loader(&self, vm: Vm, env: &mut Env) -> Result<Option<Loader>> {
        Ok(Query::new(vm, "#this.getClassLoader()")?.objects(env, Given::subject(&self.class))?.pop())
    }
}

/// Every loaded class but the arrays, by name.
pub struct Classes<'local> {
    vm: Vm,
    pub all: Vec<Loaded<'local>>,
}

impl<'local> Classes<'local> {
    pub fn read(vm: Vm, env: &mut Env<'local>) -> Result<Self> {
        let mut all = Vec::new();
        for class in vm.loaded_classes(env)? {
            let name = vm.class_name(&class)?;
            if !name.starts_with('[') {
                all.push(Loaded { name, loader_hash: vm.loader_hash(env, &class)?, class });
            }
        }
        all.sort_by(|a, b| (&a.name, a.loader_hash).cmp(&(&b.name, b.loader_hash)));
        Ok(Self { vm, all })
    }

    /// One class of each loader.
    pub fn representatives(&self) -> impl Iterator<Item = &Loaded<'local>> {
        let mut seen = BTreeSet::new();
        self.all.iter().filter(move |loaded| seen.insert(loaded.loader_hash))
    }

    /// A class of the chosen loader, if one is chosen.
    pub fn of_chosen_loader(&self, env: &mut Env, choice: &LoaderChoice) -> Result<Option<&Loaded<'local>>> {
        if let Some(hash) = choice.hash {
            let found = self.all.iter().find(|loaded| loaded.loader_hash == hash);
            ensure!(found.is_some(), "no class loader has the hash {hash:x}; `classloader -l` lists them");
            return Ok(found);
        }
        let Some(wanted) = &choice.loader_class else { return Ok(None) };
        let loader_class = Query::new(self.vm, "#this.getClassLoader().class.name")?;
        let mut found = Vec::new();
        for loaded in self.representatives() {
            let name: Option<String> = loader_class.read(env, Given::subject(&loaded.class))?;
            found.extend(Some(loaded).filter(|_| name.as_ref() == Some(wanted)));
        }
        ensure!(!found.is_empty(), "no class loader is a {}; `classloader` lists their types", quote(wanted));
        the_only(&found, &format!("class loaders are a {}", quote(wanted))).map(Some)
    }

    /// Fails, with a near name, if there is none.
    pub fn matching(&self, env: &mut Env, choice: &ClassChoice) -> Result<Vec<&Loaded<'local>>> {
        let pattern = NamePattern::new(&choice.class, choice.is_regex).map_err(anyhow::Error::msg)?;
        let loader = self.of_chosen_loader(env, &choice.loader)?.map(|loaded| loaded.loader_hash);
        let named: Vec<&Loaded> = self.all.iter().filter(|loaded| pattern.matches(&loaded.name)).collect();
        if named.is_empty() {
            let suffix = format!(".{}", choice.class);
            let names = || self.all.iter().map(|loaded| loaded.name.as_str());
            let near =
                names().find(|name| name.ends_with(&suffix)).or_else(|| nearest(&choice.class, names()));
            let hint = near.map_or("it may not have been used yet".into(), |near| {
                format!("did you mean {}?", quote(near))
            });
            bail!("no loaded class matches {}; {hint}", quote(&choice.class));
        }
        let chosen: Vec<&Loaded> =
            named.into_iter().filter(|loaded| loader.is_none_or(|hash| hash == loaded.loader_hash)).collect();
        ensure!(
            !chosen.is_empty(),
            "that class loader did not define {}; `sc -d` shows which did",
            quote(&choice.class)
        );
        Ok(chosen)
    }

    pub fn with_subtypes<'a>(
        &'a self,
        env: &mut Env,
        roots: &[&'a Loaded<'local>],
    ) -> Vec<&'a Loaded<'local>> {
        let is_root: HashSet<_> = roots.iter().map(|&root| std::ptr::from_ref(root)).collect();
        let others: Vec<_> =
            self.all.iter().filter(|&loaded| !is_root.contains(&std::ptr::from_ref(loaded))).collect();
        let mut found =
            hierarchy::below(self.vm, env, &others, roots, |loaded| (&loaded.name, &loaded.class));
        found.extend(roots);
        found.sort_by_key(|loaded| (&loaded.name, loaded.loader_hash));
        found
    }
}

/// `what` completes "N ...", as in "3 classes match".
pub fn the_only<'a, 'local>(found: &[&'a Loaded<'local>], what: &str) -> Result<&'a Loaded<'local>> {
    if let [only] = found {
        return Ok(only);
    }
    let choices: Vec<String> =
        found.iter().take(10).map(|loaded| format!("{} -c {:x}", loaded.name, loaded.loader_hash)).collect();
    bail!("{} {what}; pick one: {}", found.len(), choices.join(", "))
}
