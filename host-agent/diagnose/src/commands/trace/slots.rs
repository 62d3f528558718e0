//! Where trees are kept while their calls run. Woven code finds its tree by the token in one of its locals,
//! not through its carrier, which a virtual thread may change at any call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crossbeam::queue::SegQueue;
use parking_lot::Mutex;

use super::tree::{MAX_FRAMES, Tree};
use crate::following::Outlet;

/// Traced calls that may be running at once, over all commands.
const MAX_SLOTS: usize = 20_000;
const _: () = assert!(MAX_SLOTS <= 1 << 16 && MAX_FRAMES <= 1 << 16);

static SLOTS: boxcar::Vec<Mutex<Option<(u32, Running)>>> = boxcar::Vec::new();
static VACANT: SegQueue<u16> = SegQueue::new();

pub struct Running {
    pub tree: Tree,
    pub outlet: Arc<Outlet>,
    /// Hooks that have not been charged to the budget yet.
    pub hooks: u64,
}

/// One frame of one tree. A token from before a slot was used again has another serial, and finds nothing.
#[derive(Clone, Copy)]
pub struct Token {
    serial: u32,
    slot: u16,
    pub frame: u16,
}

impl Token {
    /// The token of the root frame, or None if there is no room.
    pub fn open(running: Running) -> Option<Self> {
        static SERIALS: AtomicU32 = AtomicU32::new(0);
        let add = || (SLOTS.count() < MAX_SLOTS).then(|| SLOTS.push(Mutex::new(None)) as u16);
        // Never 0, so neither are a token's bits.
        let (slot, serial) = (VACANT.pop().or_else(add)?, SERIALS.fetch_add(2, Relaxed) + 1);
        *SLOTS[slot.into()].lock() = Some((serial, running));
        Some(Self { serial, slot, frame: 0 })
    }

    /// Only the tree's own thread comes here, until the command ends.
    pub fn with<T>(self, body: impl FnOnce(&mut Running) -> T) -> Option<T> {
        let mut slot = SLOTS.get(self.slot.into())?.lock();
        slot.as_mut().filter(|(serial, _)| *serial == self.serial).map(|(_, running)| body(running))
    }

    pub fn close(self) -> Option<Running> {
        let (_, running) =
            SLOTS.get(self.slot.into())?.lock().take_if(|(serial, _)| *serial == self.serial)?;
        VACANT.push(self.slot);
        Some(running)
    }

    pub fn to_bits(self) -> u64 {
        u64::from(self.serial) << 32 | u64::from(self.slot) << 16 | u64::from(self.frame)
    }

    pub fn from_bits(bits: u64) -> Self {
        Self { serial: (bits >> 32) as u32, slot: (bits >> 16) as u16, frame: bits as u16 }
    }
}
