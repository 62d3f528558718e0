//! Names frames while their methods are certainly loaded; afterwards a method id is only a key.

use std::sync::Arc;

use foldhash::HashMap;
use sandweft_jvm::{Env, Frame, MethodId, Vm};
use sandweft_pipeline::stacks::{FrameName, Stack};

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

    pub fn stack(&mut self, env: &mut Env, frames: &[Frame], trimmed: bool) -> Stack {
        if self.by_method.len() > MAX_CACHED_METHODS {
            *self = Self::new(self.vm);
        }
        Stack::new(frames.iter().map(|frame| self.name(env, frame.method)).collect(), trimmed)
    }

    fn name(&mut self, env: &mut Env, method: MethodId) -> FrameName {
        let name = self.by_method.entry(method).or_insert_with(|| {
            let names = self.vm.method_name(env, method);
            let text =
                names.map_or_else(|_| UNKNOWN.into(), |(class, method)| format!("{class}.{method}").into());
            self.by_text.entry(text).or_insert_with_key(|text| FrameName::new(text.clone())).clone()
        });
        name.clone()
    }
}
