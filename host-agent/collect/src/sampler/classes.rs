//! Which class each method id belongs to.
//!
//! Asking for the name of a method whose class is being unloaded can crash the JVM. So a method is
//! named only while its class is held, through a weak reference that was made when the class was new.

use std::collections::BTreeMap;
use std::sync::Arc;

use crossbeam::queue::SegQueue;
use jni::refs::Weak;
use sandweft_jvm::{Env, JClass, MethodId, Result, Topic, Vm};

use super::events::Events;

/// Classes that wait to be indexed. The methods of any more are shown as unknown.
const MAX_NOTED: usize = 1 << 20;
/// The index is searched for unloaded classes each time that it has doubled, from this size.
const FIRST_SWEEP: usize = 8192;
/// A class's ids are mostly this far apart.
const STEP: usize = size_of::<usize>();

type WeakClass = Weak<JClass<'static>>;

static NOTED: SegQueue<(WeakClass, Vec<MethodId>)> = SegQueue::new();

/// Notes the classes that are loaded, and those to come.
pub fn start(events: &Events, env: &mut Env) -> Result<()> {
    events.subscribe(Topic::Classes)?;
    events.vm.loaded_classes(env)?.iter().for_each(|class| note(events.vm, env, class));
    Ok(())
}

/// It also makes the ids, which a signal handler cannot.
pub fn note(vm: Vm, env: &mut Env, class: &JClass) {
    if let Ok(methods) = vm.method_ids(env, class)
        && !methods.is_empty()
        && NOTED.len() < MAX_NOTED
        && let Ok(class) = env.new_weak_ref(class)
    {
        NOTED.push((class, methods));
    }
}

#[derive(Default)]
pub struct Classes {
    /// From the first id of a run to its last, and their class.
    runs: BTreeMap<usize, (usize, Arc<WeakClass>)>,
    after_last_sweep: usize,
}

impl Classes {
    pub fn update(&mut self, env: &Env) {
        while let Some((class, methods)) = NOTED.pop() {
            let class = Arc::new(class);
            let mut ids: Vec<usize> = methods.into_iter().map(MethodId::to_bits).collect();
            ids.sort_unstable();
            for run in ids.chunk_by(|first, second| first + STEP == *second) {
                self.runs.insert(run[0], (run[run.len() - 1], class.clone()));
            }
        }
        if self.runs.len() > FIRST_SWEEP.max(2 * self.after_last_sweep) {
            self.runs.retain(|_, (_, class)| !class.is_garbage_collected(env).unwrap_or(false));
            self.after_last_sweep = self.runs.len();
        }
    }

    /// Runs `body` if the method's class is loaded, and keeps it loaded meanwhile.
    pub fn holding<T>(&self, env: &mut Env, method: MethodId, body: impl FnOnce(&mut Env) -> T) -> Option<T> {
        let id = method.to_bits();
        let (_, (_, class)) = self.runs.range(..=id).next_back().filter(|(_, (last, _))| id <= *last)?;
        let held = class.upgrade_local(env).ok()??;
        let result = body(env);
        env.delete_local_ref(held);
        Some(result)
    }
}
