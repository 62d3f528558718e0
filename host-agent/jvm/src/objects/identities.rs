//! Weak identities for objects, and word of when they are collected.
//!
//! JVMTI's tags would do, but all threads share one lock to read them. These are weak references in a
//! sharded table, found by identity hash. Each holder numbers objects for itself, so a tenant cannot tell
//! from its ids what others have seen.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, ptr};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use jni::sys::jobject;
use parking_lot::Mutex;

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
struct Shard {
    known: HashTable<Known>,
    /// The references of identities that were ended.
    retired: Vec<usize>,
}

pub struct Identities {
    shards: [Mutex<Shard>; SHARDS],
    last: AtomicU64,
    collected: Mutex<Vec<u64>>,
}

impl Identities {
    pub fn new() -> Arc<Self> {
        let shards = std::array::from_fn(|_| Mutex::default());
        let identities = Arc::new(Self { shards, last: AtomicU64::new(0), collected: Mutex::default() });
        NEW_HOLDERS.lock().push(identities.clone());
        identities
    }

    /// The object's id, and whether this is its first sight. None if there is no room for another.
    #[inline]
    pub fn of<'call>(&self, objects: &Objects<'call>, object: Object<'call>) -> Option<(u64, bool)> {
        let hash = spread_hash(objects, object);
        let shard = &mut *self.shards[shard_of(hash)].lock();
        let is_full = shard.known.len() + shard.retired.len() >= MAX_IDENTITIES / SHARDS;
        match shard.known.entry(hash, |known| known.is(objects, object, hash), |known| known.hash) {
            Entry::Occupied(known) => Some((known.get().id, false)),
            Entry::Vacant(_) if is_full => None,
            Entry::Vacant(vacant) => {
                let (weak, id) = (new_weak(objects, object)?, self.last.fetch_add(1, Relaxed) + 1);
                vacant.insert(Known { hash, weak, id });
                Some((id, true))
            }
        }
    }

    /// Gives the object's id, if it has one, for the last time. No word of its collection follows.
    #[inline]
    pub fn end<'call>(&self, objects: &Objects<'call>, object: Object<'call>) -> Option<u64> {
        let hash = spread_hash(objects, object);
        let shard = &mut *self.shards[shard_of(hash)].lock();
        let (known, _) = shard.known.find_entry(hash, |known| known.is(objects, object, hash)).ok()?.remove();
        shard.retired.push(known.weak);
        Some(known.id)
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
                    delete(objects, shard.lock().known.drain().map(|known| known.weak));
                } else if has_collected || is_thorough {
                    holder.retire_collected(objects, shard);
                }
                let retired = mem::take(&mut shard.lock().retired);
                delete(objects, retired);
            }
            is_held
        });
    }

    /// Application threads take this lock too, so it is not held across a call to the JVM.
    fn retire_collected(&self, objects: &Objects, shard: &Mutex<Shard>) {
        let mut gone: Vec<Known> = shard.lock().known.iter().copied().collect();
        gone.retain(|known| is_cleared(objects, known.weak));
        for some in gone.chunks(256) {
            let Shard { known, retired } = &mut *shard.lock();
            let found = some.iter().filter_map(|gone| {
                Some(known.find_entry(gone.hash, |known| known.id == gone.id).ok()?.remove().0)
            });
            let mut collected = self.collected.lock();
            for Known { weak, id, .. } in found {
                retired.push(weak);
                if collected.len() < MAX_IDENTITIES {
                    collected.push(id);
                }
            }
        }
        // The table keeps the room that one round of collection needs.
        let needed = shard.lock().known.len() + gone.len();
        shard.lock().known.shrink_to(4 * needed, |known| known.hash);
    }
}

struct Sweeper {
    holders: Vec<Arc<Identities>>,
    /// A weak reference to a young object that nothing else holds, or 0.
    canary: usize,
}

impl Known {
    /// Under its shard's lock.
    #[inline]
    fn is<'call>(&self, objects: &Objects<'call>, object: Object<'call>, hash: u64) -> bool {
        // SAFETY: a reference is deleted only after it has left the table.
        self.hash == hash
            && unsafe { jni_call!(objects.env, v1_1.IsSameObject, self.weak as jobject, object.raw()) }
    }
}

#[inline]
fn shard_of(hash: u64) -> usize {
    (hash >> 40) as usize % SHARDS
}

#[inline]
fn spread_hash<'call>(objects: &Objects<'call>, object: Object<'call>) -> u64 {
    u64::from(objects.identity_hash(object) as u32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn new_weak<'call>(objects: &Objects<'call>, object: Object<'call>) -> Option<usize> {
    // SAFETY: the reference is live. Null comes with an OutOfMemoryError, which is not the application's.
    unsafe {
        let weak = jni_call!(objects.env, v1_2.NewWeakGlobalRef, object.raw());
        if weak.is_null() {
            jni_call!(objects.env, v1_1.ExceptionClear);
            return None;
        }
        Some(weak as usize)
    }
}

/// For a sweep.
fn is_cleared(objects: &Objects, weak: usize) -> bool {
    // SAFETY: only this sweep could have deleted the reference.
    unsafe { jni_call!(objects.env, v1_1.IsSameObject, weak as jobject, ptr::null_mut()) }
}

/// For a sweep, with references that it has taken out of their place.
fn delete(objects: &Objects, references: impl IntoIterator<Item = usize>) {
    for weak in references {
        // SAFETY: nothing else has this reference any more.
        unsafe { jni_call!(objects.env, v1_2.DeleteWeakGlobalRef, weak as jobject) };
    }
}
