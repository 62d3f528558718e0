//! The numbers by which woven code names what it records.
//!
//! A number is never reused: a frame that was running when its method was unwoven still passes it.

use std::hash::Hash;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use parking_lot::Mutex;
use sandweft_pipeline::MethodName;
use sandweft_pipeline::arguments::Primitive;

pub const MAX_SITES: usize = 1_000_000;

pub static METHODS: LazyLock<Sites<MethodName>> = LazyLock::new(Sites::new);
pub static ARGUMENTS: LazyLock<Sites<ArgumentSite>> = LazyLock::new(Sites::new);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ArgumentSite {
    pub method: MethodName,
    pub index: u16,
    /// Applies if the hook passes bits.
    pub spelling: Primitive,
}

pub struct Sites<T>(Mutex<IndexSet<T, RandomState>>);

impl<T: Clone + Eq + Hash> Sites<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    /// The same site always gets the same number. None once the table is full.
    pub fn number(&self, site: T) -> Option<i32> {
        let mut sites = self.0.lock();
        let index =
            if sites.len() < MAX_SITES { sites.insert_full(site).0 } else { sites.get_index_of(&site)? };
        Some(index as i32)
    }

    pub fn get(&self, number: u32) -> Option<T> {
        self.0.lock().get_index(number as usize).cloned()
    }
}
