//! `id(object)`: weak identities that are never reused. Each holder numbers objects for itself, so a
//! tenant cannot tell from its ids what others have seen.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use crossbeam::queue::SegQueue;
use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};
use sandweft_jvm::objects::{Object, Objects, Tags};

use super::Failure;

const SHARDS: usize = 16;
/// Live objects that one holder can follow.
const MAX_OBJECTS: usize = 1 << 20;

static TAGS: OnceLock<Result<Tags, Failure>> = OnceLock::new();
static HOLDERS: RwLock<Vec<Weak<Identities>>> = RwLock::new(Vec::new());

#[derive(Default)]
pub struct Identities {
    /// From tag to id. No lock here is held across a call to the JVM, so a collection can take it.
    shards: [Mutex<HashMap<u64, u64>>; SHARDS],
    last: AtomicU64,
    collected: SegQueue<u64>,
}

impl Identities {
    pub fn new() -> Arc<Self> {
        let identities = Arc::new(Self::default());
        let mut holders = HOLDERS.write();
        holders.retain(|holder| holder.strong_count() > 0);
        holders.push(Arc::downgrade(&identities));
        identities
    }

    /// The object's id, and whether this is its first sight.
    pub(super) fn of<'call>(
        &self,
        objects: &Objects<'call>,
        object: Object<'call>,
    ) -> Result<(u64, bool), Failure> {
        let tags = TAGS.get_or_init(|| Ok(Tags::new(objects.vm(), on_collected)?));
        let tag = tags.as_ref().map_err(Failure::clone)?.of(objects, object)?;
        let mut shard = self.shards[tag as usize % SHARDS].lock();
        if let Some(&id) = shard.get(&tag) {
            return Ok((id, false));
        } else if shard.len() >= MAX_OBJECTS / SHARDS || self.collected.len() >= MAX_OBJECTS {
            return Err(Failure::new(format_args!("more than {MAX_OBJECTS} live objects have an id")));
        }
        let id = self.last.fetch_add(1, Relaxed) + 1;
        shard.insert(tag, id);
        Ok((id, true))
    }

    /// The ids whose objects have been collected since the last call.
    pub fn take_collected(&self) -> Vec<u64> {
        std::iter::from_fn(|| self.collected.pop()).take(self.collected.len()).collect()
    }
}

fn on_collected(tag: u64) {
    for holder in HOLDERS.read().iter().filter_map(Weak::upgrade) {
        if let Some(id) = holder.shards[tag as usize % SHARDS].lock().remove(&tag) {
            holder.collected.push(id);
        }
    }
}
