//! Names frames while their methods are certainly loaded; afterwards a method id is only a key.

use std::sync::Arc;

use foldhash::HashMap;
use sandweft_jvm::{Env, Frame, MethodId, Vm};
use sandweft_pipeline::stacks::{FrameName, Stack};

use super::classes::Classes;

/// Past this the cache starts afresh, which is how the methods of unloaded classes leave it.
const MAX_CACHED_METHODS: usize = 200_000;

const UNKNOWN: &str = "_unknown_._unloaded_";

pub struct FrameNames {
    vm: Vm,
    by_method: HashMap<MethodId, FrameName>,
    /// Overloads, and copies of a class in several loaders, share a frame.
    by_text: HashMap<Arc<str>, FrameName>,
}

impl FrameNames {
    pub fn new(vm: Vm) -> Self {
        Self { vm, by_method: HashMap::default(), by_text: HashMap::default() }
    }

    /// For frames that are on a stack, or were an instant ago: their classes can go only in a collection that
    /// begins after they return. `trimmed` says that inner ones are missing.
    pub fn stack(&mut self, env: &mut Env, frames: &[Frame], trimmed: bool) -> Stack {
        let vm = self.vm;
        let names =
            frames.iter().map(|frame| self.name(frame.method, || vm.method_name(env, frame.method).ok()));
        Stack::new(names.collect(), trimmed)
    }

    /// For methods that were on a stack a while ago.
    pub(super) fn past_frames(
        &mut self,
        env: &mut Env,
        classes: &Classes,
        methods: &[MethodId],
    ) -> Vec<FrameName> {
        let vm = self.vm;
        let name = |&method| {
            self.name(method, || classes.holding(env, method, |env| vm.method_name(env, method).ok())?)
        };
        methods.iter().map(name).collect()
    }

    fn name(&mut self, method: MethodId, ask: impl FnOnce() -> Option<(String, String)>) -> FrameName {
        if let Some(name) = self.by_method.get(&method) {
            return name.clone();
        }
        if self.by_method.len() > MAX_CACHED_METHODS {
            *self = Self::new(self.vm);
        }
        let Some((class, method_name)) = ask() else { return self.intern(UNKNOWN) };
        let name = self.intern(&format!("{class}.{method_name}"));
        self.by_method.insert(method, name.clone());
        name
    }

    pub(super) fn intern(&mut self, text: &str) -> FrameName {
        self.by_text.entry(text.into()).or_insert_with_key(|text| FrameName::new(text.clone())).clone()
    }
}
