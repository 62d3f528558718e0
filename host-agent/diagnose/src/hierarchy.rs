//! Which loaded classes extend or implement which, in time that grows with their number and not its square.

use std::cell::RefCell;

use foldhash::HashMap;
use sandweft_jvm::{Env, JClass, Vm};

/// Up to here, asking the JVM about each pair is quicker than reading a class's supertypes.
const FEW: usize = 64;

/// A class with its name.
pub type Named<'a> = (&'a str, &'a JClass<'a>);

/// The positions of each class and of each root that it is, extends or implements, in the order of `classes`.
pub fn subtypes(vm: Vm, env: &mut Env, classes: &[Named], roots: &[Named]) -> Vec<(usize, usize)> {
    let mut by_name = HashMap::<&str, Vec<usize>>::default();
    roots.iter().enumerate().for_each(|(root, (name, _))| by_name.entry(name).or_default().push(root));
    let mut pairs = Vec::new();
    for (position, &(name, class)) in classes.iter().enumerate() {
        let namesakes = RefCell::new(by_name.get(name).cloned().unwrap_or_default());
        let note = |name: &str| {
            namesakes.borrow_mut().extend(by_name.get(name).into_iter().flatten());
            false
        };
        // Nothing passes `note`, so a class passes only if its supertypes cannot be read.
        let candidates = if roots.len() <= FEW || vm.has_supertype(env, class, &note) {
            (0..roots.len()).collect()
        } else {
            let mut namesakes = namesakes.into_inner();
            namesakes.sort_unstable();
            namesakes.dedup();
            namesakes
        };
        let above = candidates.into_iter().filter(|&root| vm.is_subtype(env, class, roots[root].1));
        pairs.extend(above.map(|root| (position, root)));
    }
    pairs
}

/// Those of `classes` that are, extend or implement any of the roots.
pub fn below<'a, T>(
    vm: Vm,
    env: &mut Env,
    classes: &[&'a T],
    roots: &[&'a T],
    named: impl Fn(&'a T) -> Named<'a>,
) -> Vec<&'a T> {
    let [all, roots] = [classes, roots].map(|list| list.iter().copied().map(&named).collect::<Vec<_>>());
    let mut pairs = subtypes(vm, env, &all, &roots);
    pairs.dedup_by_key(|(class, _)| *class);
    pairs.into_iter().map(|(class, _)| classes[class]).collect()
}
