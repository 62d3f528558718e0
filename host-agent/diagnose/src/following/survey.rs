//! Finds a command's classes among those that are loaded. It runs no Java code and loads no class.

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use sandweft_jvm::{DeclaredMethod, Env, JClass, Vm, caught};

use super::callees::Callee;
use super::{CommandAdvisor, is_jdk};

/// Each class is tested against each that is named. This many tests take about a second.
const MAX_SUBTYPE_TESTS: usize = 30_000_000;

pub struct Loaded<'local> {
    pub name: String,
    pub class: JClass<'local>,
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
        let named = members.len();
        ensure!(
            named * others.len() <= MAX_SUBTYPE_TESTS,
            "{named} classes match, too many to look for their subtypes; name a narrower pattern"
        );
        for other in &others {
            if members[..named].iter().any(|member| vm.is_subtype(env, &other.class, &member.class)) {
                members.push(other);
            }
        }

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
        let loaded: Vec<_> = loaded.collect();
        let mut relatives = HashMap::<&str, Vec<&Loaded>>::default();
        let mut is_any_unwoven = false;
        for callee in &unresolved {
            let (name, descriptor) = &callee.signature;
            let relatives = relatives.entry(&callee.class).or_insert_with(|| {
                let owners: Vec<_> = loaded.iter().filter(|class| class.name == callee.class).collect();
                let are_related = |a: &Loaded, b: &Loaded| {
                    vm.is_subtype(env, &a.class, &b.class) || vm.is_subtype(env, &b.class, &a.class)
                };
                loaded
                    .iter()
                    .copied()
                    .filter(|class| owners.iter().any(|owner| are_related(class, owner)))
                    .collect()
            });
            for relative in
                relatives.iter().filter(|relative| name != "<init>" || relative.name == callee.class)
            {
                let declares = may_declare(vm, &relative.class, |method| {
                    method.name == *name && method.descriptor == *descriptor
                });
                let mut state = advisor.state();
                state.callees.add(&Callee { class: relative.name.clone(), ..callee.clone() });
                is_any_unwoven |= declares != Some(false)
                    && !state.has_woven(&relative.name, &callee.signature)
                    && advisor.admit(&mut state, &relative.name);
            }
        }
        Ok(is_any_unwoven)
    })
}
