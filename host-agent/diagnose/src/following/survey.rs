//! Finds a command's classes among those that are loaded. It runs no Java code and loads no class.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use sandweft_jvm::{DeclaredMethod, Env, JClass, Vm, caught};

use super::callees::Callee;
use super::{CommandAdvisor, is_jdk};
use crate::hierarchy::{self, Named};

pub struct Loaded<'local> {
    pub name: String,
    pub class: JClass<'local>,
}

impl Loaded<'_> {
    fn named(&self) -> Named<'_> {
        (&self.name, &self.class)
    }
}

/// Runs `body` on the loaded classes, arrays aside.
pub fn with_loaded<T>(
    vm: Vm,
    env: &mut Env,
    body: impl FnOnce(&mut Env, &[Loaded]) -> Result<T>,
) -> Result<T> {
    caught(env, |env| {
        let named = |class| Some(Loaded { name: vm.class_name(&class).ok()?, class });
        let loaded = vm.loaded_classes(env)?.into_iter().filter_map(named);
        let loaded: Vec<_> = loaded.filter(|loaded| !loaded.name.starts_with('[')).collect();
        Ok(body(env, &loaded))
    })?
}

/// Whether it declares such a method with code. None for a class that is not linked yet.
fn may_declare(vm: Vm, class: &JClass, is_sought: impl Fn(&DeclaredMethod) -> bool) -> Option<bool> {
    let is_weavable =
        |method: &DeclaredMethod| is_sought(method) && !method.is_abstract() && !method.is_native();
    if !vm.is_modifiable(class) {
        return Some(false);
    }
    vm.declared_methods(class).ok().map(|methods| methods.iter().any(is_weavable))
}

/// Tells the advisor of the classes that its selection names, and of their subtypes.
pub fn selected(vm: Vm, env: &mut Env, advisor: &CommandAdvisor) -> Result<()> {
    let selection = &advisor.selection;
    with_loaded(vm, env, |env, loaded| {
        let (mut members, others): (Vec<_>, Vec<_>) =
            loaded.iter().partition(|class| selection.class.matches(&class.name));
        let subtypes = hierarchy::below(vm, env, &others, &members, Loaded::named);
        let is_lambda = |subtype: &&&Loaded| {
            let methods = || vm.declared_methods(&subtype.class).unwrap_or_default();
            !vm.is_modifiable(&subtype.class)
                && methods().iter().any(|method| selection.matches_method(&method.name))
        };
        let lambdas: Vec<_> = subtypes.iter().filter(is_lambda).map(|lambda| &lambda.name).collect();
        members.extend(&subtypes);

        let (mut certain, mut possible) = (HashSet::default(), Vec::new());
        for Loaded { name, class } in members.iter().filter(|member| !selection.excludes(&member.name)) {
            if selection.loader_hash.is_none() || selection.admits_loader(vm.loader_hash(env, class)?) {
                match may_declare(vm, class, |method| selection.matches_method(&method.name)) {
                    Some(true) => drop(certain.insert(name)),
                    Some(false) => {}
                    None => possible.push(name),
                }
            }
        }
        ensure!(
            certain.len() <= selection.max_classes,
            "{} classes have such a method, and the limit is {}; name fewer, leave some out with \
             --exclude-class-pattern, or raise -m",
            certain.len(),
            selection.max_classes
        );

        let mut state = advisor.state();
        // With nothing else to weave, the reason why nothing matched says this.
        if let Some(first) = lambdas.first().filter(|_| !certain.is_empty()) {
            state.tell(format!(
                "lambdas and method references cannot be woven: {}, such as {first}; a lambda's body can be \
                 named, as in `lambda$main$0`",
                lambdas.len()
            ));
        }
        loaded.iter().for_each(|class| state.family.note(&class.name, false));
        members.iter().for_each(|member| state.family.note(&member.name, true));
        state.wanted.extend(certain.into_iter().cloned());
        possible.into_iter().for_each(|name| state.ask_about(name));
        Ok(())
    })
}

/// Finds the code that the calls of woven methods can reach. False if there is none that is not woven.
pub fn callees(vm: Vm, env: &mut Env, advisor: &CommandAdvisor) -> Result<bool> {
    let mut unresolved = std::mem::take(&mut advisor.state().callees.unresolved);
    advisor.take_backlog(std::time::Duration::ZERO);
    if unresolved.is_empty() {
        return Ok(false);
    }
    unresolved.sort_by_key(|callee| callee.level);
    with_loaded(vm, env, |env, loaded| {
        let loaded =
            loaded.iter().filter(|class| !is_jdk(&class.name) && !advisor.selection.excludes(&class.name));
        let loaded: Vec<_> = loaded.map(Loaded::named).collect();
        let called: HashSet<&str> = unresolved.iter().map(|callee| callee.class.as_str()).collect();
        let owners: Vec<_> = loaded.iter().copied().filter(|(name, _)| called.contains(name)).collect();
        let above =
            hierarchy::subtypes(vm, env, &owners, &loaded).into_iter().map(|(owner, other)| (other, owner));
        let mut relatives = HashMap::<&str, BTreeSet<usize>>::default();
        for (relative, owner) in above.chain(hierarchy::subtypes(vm, env, &loaded, &owners)) {
            relatives.entry(owners[owner].0).or_default().insert(relative);
        }

        let mut is_any_unwoven = false;
        for callee in &unresolved {
            let (name, descriptor) = &callee.signature;
            let relatives =
                relatives.get(&*callee.class).into_iter().flatten().map(|&relative| loaded[relative]);
            for (relative, class) in
                relatives.filter(|(relative, _)| name != "<init>" || *relative == callee.class)
            {
                let declares =
                    may_declare(vm, class, |method| method.name == *name && method.descriptor == *descriptor);
                let mut state = advisor.state();
                state.callees.add(&Callee { class: relative.into(), ..callee.clone() });
                is_any_unwoven |= declares != Some(false)
                    && !state.has_woven(relative, &callee.signature)
                    && advisor.admit(&mut state, relative);
            }
        }
        Ok(is_any_unwoven)
    })
}
