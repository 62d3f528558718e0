//! The native memory in which `SandweftCounters` counts hot calls. That class spells out the same layout.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};

const SITES: usize = 1 << 20;
const BLOCKS: usize = 1024;
const BLOCK_WORDS: usize = 1024;
const HOT: u16 = 0x4000;

/// The first two words of a block are its owner and its countdown; each other one counts a method.
pub const WORDS: std::ops::Range<u16> = 2..BLOCK_WORDS as u16;
/// On average one call in this many is timed.
pub const SAMPLE_ONE_IN: f64 = 128.0;

const _: () = assert!(super::super::sites::MAX_SITES <= SITES);
const _: () = assert!(offset_of!(Table, coarse_clock) == 128 && offset_of!(Table, modes) == 256);
const _: () = assert!(offset_of!(Table, blocks) == 256 + 2 * SITES);

/// Ten megabytes of address space, of which only the pages in use take memory.
#[repr(C)]
pub struct Table {
    _before: [u64; 16],
    pub coarse_clock: AtomicU64,
    _after: [u64; 15],
    /// Each site's word in the blocks, and whether the site is hot now.
    modes: [AtomicU16; SITES],
    /// A platform thread owns the block that its id leads to, if it was first. Counts only grow, and
    /// only the owner writes them, so they need no atomic instruction and are never lost.
    blocks: [[AtomicU64; BLOCK_WORDS]; BLOCKS],
    /// Where the owner of the same block copies a string argument.
    _scratch: [[AtomicU64; 64]; BLOCKS],
    ever_owned: [AtomicBool; BLOCKS],
}

pub static TABLE: LazyLock<Box<Table>> = LazyLock::new(|| {
    #[allow(unsafe_code, reason = "building it any other way would touch every page")]
    // SAFETY: it consists of integers and flags, for which zero is a value.
    let table: Box<Table> = unsafe { Box::new_zeroed().assume_init() };
    table.coarse_clock.store(super::ticker::UNTIMED, Relaxed);
    table
});

/// The block that this thread owns, given up when the thread ends.
struct Owned {
    block: Cell<Option<usize>>,
    random: Cell<u64>,
}

impl Owned {
    fn release(&self) {
        if let Some(block) = self.block.take() {
            TABLE.blocks[block][0].store(0, Release);
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.release();
    }
}

thread_local! {
    static OWNED: Owned = const { Owned { block: Cell::new(None), random: Cell::new(0) } };
}

impl Table {
    pub fn set_mode(&self, site: u32, word: u16, is_hot: bool) {
        self.modes[site as usize].store(if is_hot { word | HOT } else { word }, Release);
    }

    /// Draws how many calls the thread lets pass untimed, taking its block first if need be.
    pub fn restart_countdown(&self, thread_id: u64, entropy: u64) {
        let index = thread_id as usize % BLOCKS;
        let [owner, countdown, ..] = &self.blocks[index];
        let _ = OWNED.try_with(|owned| {
            if owner.load(Relaxed) != thread_id {
                // A native thread that attaches again has a new id.
                owned.release();
                if owner.compare_exchange(0, thread_id, AcqRel, Relaxed).is_err() {
                    return;
                }
                self.ever_owned[index].store(true, Release);
                owned.block.set(Some(index));
                owned.random.set(entropy);
            }
            // A geometric gap gives every call the same chance, whatever the pattern of calls.
            let mut random = fastrand::Rng::with_seed(owned.random.get());
            let gap = -(1.0 - random.f32()).ln() * (SAMPLE_ONE_IN as f32 - 0.5);
            owned.random.set(random.get_seed());
            countdown.store(gap as u64 + 1, Relaxed);
        });
    }

    /// For each of the first `words` of [`WORDS`], the untimed calls of all threads since the start.
    pub fn totals(&self, words: usize) -> Vec<u64> {
        let mut totals = vec![0; words];
        for (block, _) in self.blocks.iter().zip(&self.ever_owned).filter(|(_, owned)| owned.load(Acquire)) {
            for (total, count) in totals.iter_mut().zip(&block[WORDS.start.into()..]) {
                *total += count.load(Relaxed);
            }
        }
        totals
    }
}
