//! One cap over all the memories and tables of a store.

use wasmtime::{ResourceLimiter, Result, ensure};

use crate::spec::Spec;
use crate::text;

pub(crate) struct MemoryCap {
    pub used: u64,
    limit: u64,
    plugin: String,
}

impl MemoryCap {
    pub fn new(spec: &Spec) -> Self {
        Self { used: 0, limit: spec.limits.memory, plugin: spec.name.clone() }
    }

    /// Traps rather than failing the growth, which most guests would turn into a trap with no reason.
    fn grow(&mut self, current: usize, desired: usize, unit: usize) -> Result<bool> {
        let used = self.used.saturating_add(desired.saturating_sub(current).saturating_mul(unit) as u64);
        ensure!(
            used <= self.limit,
            "it needs more memory than its limit of {} (plugins.{}.limits.memory)",
            text::size(self.limit),
            self.plugin
        );
        self.used = used;
        Ok(true)
    }
}

impl ResourceLimiter for MemoryCap {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow(current, desired, 1)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow(current, desired, size_of::<usize>())
    }

    fn instances(&self) -> usize {
        256
    }

    fn tables(&self) -> usize {
        64
    }

    fn memories(&self) -> usize {
        16
    }
}
