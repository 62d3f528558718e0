//! Keeps JDK 8 from taking quadratic time to give methods their ids (JDK-8062116).
//!
//! It keeps each loader's ids in a list of blocks of eight, and walks that from its head for every new id, so
//! 200,000 take twenty seconds. Empty blocks near the head end each walk early. The JVM never frees a block.
//!
//! No table describes a block, so one is changed only after its ids have shown that it is laid out as expected.

use std::ptr;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicUsize};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::peek;
use crate::MethodId;

const SLOTS: usize = 8;
/// What `used` is once the JVM has passed a block by.
const FULL: i32 = SLOTS as i32 + 1;
const BLOCKS_AT_A_TIME: usize = 64;
/// A list with fewer ids is quick as it is.
const MANY_IDS: usize = 2048;
/// The search for a block starts afresh after this many ids.
const MOST_CANDIDATES: usize = 256;
/// Past this, loaders with few ids are forgotten.
const MAX_LOADERS: usize = 4096;
const PAGE_BYTES: usize = 4096;

/// By the loader's hash. Two that share one only miss the gain.
static LISTS: LazyLock<Mutex<HashMap<u32, List>>> = LazyLock::new(Mutex::default);

#[derive(Default)]
#[repr(C)]
struct Block {
    /// An id is the address of one of these.
    methods: [AtomicUsize; SLOTS],
    used: AtomicI32,
    next: AtomicPtr<Block>,
}

#[derive(Default)]
struct List {
    ids: usize,
    candidates: Vec<usize>,
    /// An early block, after which ours go.
    anchor: Option<&'static Block>,
    last_added: Option<&'static Block>,
}

/// Call it with the ids that a class of this loader has just been given.
pub(crate) fn make_room(loader_hash: u32, ids: &[MethodId]) {
    let mut lists = LISTS.lock();
    if lists.len() >= MAX_LOADERS {
        lists.retain(|_, list| list.ids >= MANY_IDS);
    }
    let list = lists.entry(loader_hash).or_default();
    list.ids += ids.len();
    let Some(anchor) = list.anchor else { return list.seek_anchor(ids) };
    if list.ids >= MANY_IDS && list.last_added.is_none_or(|last| last.used.load(Relaxed) > 0) {
        let added: &[Block] = Vec::leak((0..BLOCKS_AT_A_TIME).map(|_| Block::default()).collect());
        // The JVM sets only a link that is null, and the anchor's is not.
        for block in added.iter().rev() {
            block.next.store(anchor.next.load(Relaxed), Relaxed);
            anchor.next.store(ptr::from_ref(block).cast_mut(), Release);
        }
        list.last_added = added.last();
    }
}

impl List {
    fn seek_anchor(&mut self, ids: &[MethodId]) {
        if self.candidates.len() > MOST_CANDIDATES {
            self.candidates.clear();
        }
        self.candidates.extend(ids.iter().map(|id| id.to_bits()));
        self.candidates.sort_unstable();
        self.candidates.dedup();
        self.anchor = self.candidates.windows(SLOTS).find_map(|run| self.block_of(run[0], run[SLOTS - 1]));
        if self.anchor.is_some() {
            self.candidates = Vec::new();
        }
    }

    /// The block of these eight ids, if it is full and links to one that has given an id too.
    fn block_of(&self, first: usize, last: usize) -> Option<&'static Block> {
        let (used, next) =
            (first + std::mem::offset_of!(Block, used), first + std::mem::offset_of!(Block, next));
        if last + size_of::<usize>() != used || last / PAGE_BYTES != next / PAGE_BYTES {
            return None;
        }
        // SAFETY: both words are on the page of an id, and ids are never freed. Nor is the block that they prove.
        unsafe {
            let is_block = peek::<i32>(used) == FULL && self.candidates.binary_search(&peek(next)).is_ok();
            is_block.then(|| &*(first as *const Block))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks(head: &'static Block) -> impl Iterator<Item = &'static Block> {
        // SAFETY: blocks are never freed.
        std::iter::successors(Some(head), |block| unsafe { block.next.load(Relaxed).as_ref() })
    }

    /// Gives an id as the JVM does, and the number of blocks that it passed.
    fn new_id(head: &'static Block) -> (MethodId, usize) {
        let last = |block: &Block| block.next.load(Relaxed).is_null();
        let (passed, mut block) = blocks(head)
            .enumerate()
            .find(|(_, block)| block.used.load(Relaxed) < SLOTS as i32 || last(block))
            .unwrap();
        if block.used.load(Relaxed) >= SLOTS as i32 {
            let next = Box::leak(Box::default());
            block.next.store(next, Relaxed);
            block.used.store(FULL, Relaxed);
            block = next;
        }
        let slot = &block.methods[block.used.fetch_add(1, Relaxed) as usize];
        slot.store(1, Relaxed);
        // SAFETY: it is only a key here.
        (unsafe { MethodId::from_bits(ptr::from_ref(slot).expose_provenance()) }, passed)
    }

    #[test]
    fn walks_stay_short_and_every_id_stays_in_the_list() {
        let head = &*Box::leak(Box::default());
        for class in 0..10_000 {
            let (ids, passed): (Vec<_>, Vec<_>) = (0..5).map(|_| new_id(head)).unzip();
            assert!(class < 1000 || passed[4] <= BLOCKS_AT_A_TIME + 8, "{class}: {passed:?}");
            make_room(1, &ids);
        }
        assert_eq!(
            blocks(head).flat_map(|block| &block.methods).filter(|id| id.load(Relaxed) == 1).count(),
            50_000
        );
    }

    #[test]
    fn ids_that_are_laid_out_otherwise_are_left_alone() {
        let array = vec![FULL as usize; 4 * MANY_IDS];
        for class in array[..3 * MANY_IDS].chunks(16) {
            // SAFETY: they are only keys here.
            let ids =
                class.iter().map(|id| unsafe { MethodId::from_bits(ptr::from_ref(id).expose_provenance()) });
            make_room(2, &ids.collect::<Vec<_>>());
        }
        assert!(LISTS.lock()[&2].anchor.is_none());
    }
}
