//! A limit on how many of something there are at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Slots(Arc<AtomicUsize>);

/// Free again once it is dropped.
pub struct Slot(Arc<AtomicUsize>);

impl Slots {
    pub fn new(count: usize) -> Self {
        Self(Arc::new(count.into()))
    }

    pub fn take(&self) -> Option<Slot> {
        let taken = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(1));
        taken.ok().map(|_| Slot(self.0.clone()))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}
