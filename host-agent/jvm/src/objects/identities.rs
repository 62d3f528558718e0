//! Weak identities for objects, and word of when they are collected.
//!
//! JVMTI's tags would do, but all threads share one lock to read them. These are weak references in a
//! sharded table, found by identity hash. Each holder numbers objects for itself, so a tenant cannot tell
//! from its ids what others have seen.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use hashbrown::HashTable;
use jni::sys::jobject;
use parking_lot::{Mutex, MutexGuard};

use super::weak::{delete, is_cleared, new_weak};
use super::{Object, Objects};
use crate::hook_env::jni_call;

const SHARDS: usize = 64;
/// Objects that one holder can follow, counting those that are gone but not yet swept.
pub const MAX_IDENTITIES: usize = 2 << 20;

/// Only a sweep deletes references, and this lock makes it the only sweep.
static SWEEPER: Mutex<Sweeper> = Mutex::new(Sweeper { holders: Vec::new(), canary: 0 });
static NEW_HOLDERS: Mutex<Vec<Arc<Identities>>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
struct Known {
    hash: u64,
    /// A weak global reference.
    weak: usize,
    id: u64,
}

#[derive(Default)]
struct Table {
    known: HashTable<Known>,
    /// The references of identities that were ended.
    retired: Vec<usize>,
}

/// Its lock is never held across a call to the JVM, where a thread can be suspended.
#[derive(Default)]
struct Shard {
    table: Mutex<Table>,
    /// Threads that are using a reference which they read in the table. It rises only under the lock.
    readers: AtomicUsize,
}

pub struct Identities {
    shards: [Shard; SHARDS],
    last: AtomicU64,
    collected: Mutex<Vec<u64>>,
}

impl Identities {
    pub fn new() -> Arc<Self> {
        let shards = std::array::from_fn(|_| Shard::default());
        let identities = Arc::new(Self { shards, last: AtomicU64::new(0), collected: Mutex::default() });
        NEW_HOLDERS.lock().push(identities.clone());
        identities
    }

    /// The object's id, and whether this is its first sight. None if there is no room for another.
    #[inline]
    pub fn of<'call>(&self, objects: &Objects<'call>, object: Object<'call>) -> Option<(u64, bool)> {
        let hash = spread_hash(objects, object);
        let (shard, mut checked) = (&self.shards[shard_of(hash)], 0);
        if let Ok(id) = shard.find(objects, object, hash, &mut checked) {
            return Some((id, false));
        }
        let weak = new_weak(objects, object)?;
        // Another thread may have been first.
        let theirs = match shard.find(objects, object, hash, &mut checked) {
            Err(mut table) if table.known.len() + table.retired.len() < MAX_IDENTITIES / SHARDS => {
                let id = self.last.fetch_add(1, Relaxed) + 1;
                table.known.insert_unique(hash, Known { hash, weak, id }, |known| known.hash);
                return Some((id, true));
            }
            found => found.ok(),
        };
        delete(objects, [weak]);
        Some((theirs?, false))
    }

    /// Gives the object's id, if it has one, for the last time. No word of its collection follows.
    #[inline]
    pub fn end<'call>(&self, objects: &Objects<'call>, object: Object<'call>) -> Option<u64> {
        let hash = spread_hash(objects, object);
        let shard = &self.shards[shard_of(hash)];
        let id = shard.find(objects, object, hash, &mut 0).ok()?;
        shard.table.lock().retire(hash, id)
    }

    /// The ids whose objects a [`Self::sweep_all`] has found collected since the last call.
    pub fn take_collected(&self) -> Vec<u64> {
        mem::take(&mut self.collected.lock())
    }

    /// Frees what ended identities and dropped holders kept. It looks for collected objects if it is told
    /// to, or has seen a collection; one that takes only old objects can go unseen.
    pub fn sweep_all(objects: &Objects, is_thorough: bool) {
        let Sweeper { holders, canary } = &mut *SWEEPER.lock();
        holders.append(&mut NEW_HOLDERS.lock());
        let has_collected = *canary == 0 || is_cleared(objects, *canary);
        // The last sweep is a thorough one, and allocating as the JVM ends can hang.
        if has_collected && !is_thorough && !holders.is_empty() {
            delete(objects, Some(mem::take(canary)).filter(|weak| *weak != 0));
            *canary = objects.new_string("").ok().and_then(|fresh| new_weak(objects, fresh)).unwrap_or(0);
        }
        holders.retain(|holder| {
            let is_held = Arc::strong_count(holder) > 1;
            for shard in &holder.shards {
                if !is_held {
                    let all = mem::take(&mut shard.table.lock().known);
                    delete(objects, all.into_iter().map(|known| known.weak));
                } else if has_collected || is_thorough {
                    holder.retire_collected(objects, &shard.table);
                }
                delete(objects, shard.take_unused());
            }
            is_held
        });
    }

    fn retire_collected(&self, objects: &Objects, table: &Mutex<Table>) {
        let mut gone: Vec<Known> = table.lock().known.iter().copied().collect();
        let needed = gone.len();
        gone.retain(|known| is_cleared(objects, known.weak));
        // A few at a time, because application threads take this lock too.
        for some in gone.chunks(256) {
            let (mut table, mut collected) = (table.lock(), self.collected.lock());
            let room = MAX_IDENTITIES - collected.len();
            collected.extend(some.iter().filter_map(|gone| table.retire(gone.hash, gone.id)).take(room));
        }
        table.lock().known.shrink_to(4 * needed, |known| known.hash);
    }
}

impl Shard {
    /// The object's id, or else the table, locked while it surely lacks the object. Ids rise, and `checked`
    /// is the last that was found to be another object's.
    #[inline(always)]
    fn find<'call>(
        &self,
        objects: &Objects<'call>,
        object: Object<'call>,
        hash: u64,
        checked: &mut u64,
    ) -> Result<u64, MutexGuard<'_, Table>> {
        loop {
            let table = self.table.lock();
            let unchecked =
                table.known.iter_hash(hash).filter(|known| known.hash == hash && known.id > *checked);
            let Some(&Known { weak, id, .. }) = unchecked.min_by_key(|known| known.id) else {
                return Err(table);
            };
            self.readers.fetch_add(1, Relaxed);
            drop(table);
            // SAFETY: no reference of this shard is deleted while it has a reader.
            let is_same = unsafe { jni_call!(objects.env, v1_1.IsSameObject, weak as jobject, object.raw()) };
            self.readers.fetch_sub(1, Release);
            if is_same {
                return Ok(id);
            }
            *checked = id;
        }
    }

    /// Readers stay for nanoseconds, so a few tries nearly always find none. If not, the next sweep will.
    fn take_unused(&self) -> Vec<usize> {
        let mut tries = std::iter::repeat_with(|| self.table.lock()).take(16);
        let unread = tries.find(|_| self.readers.load(Acquire) == 0);
        unread.map(|mut table| mem::take(&mut table.retired)).unwrap_or_default()
    }
}

impl Table {
    fn retire(&mut self, hash: u64, id: u64) -> Option<u64> {
        let (known, _) = self.known.find_entry(hash, |known| known.id == id).ok()?.remove();
        self.retired.push(known.weak);
        Some(id)
    }
}

struct Sweeper {
    holders: Vec<Arc<Identities>>,
    /// A weak reference to a young object that nothing else holds, or 0.
    canary: usize,
}

#[inline]
fn shard_of(hash: u64) -> usize {
    (hash >> 40) as usize % SHARDS
}

#[inline]
fn spread_hash<'call>(objects: &Objects<'call>, object: Object<'call>) -> u64 {
    u64::from(objects.identity_hash(object) as u32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
