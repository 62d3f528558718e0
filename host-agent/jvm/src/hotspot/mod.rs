//! What profiling needs from HotSpot and JVMTI does not offer.
//!
//! HotSpot describes its own structures in exported tables, for debuggers. Offsets come from
//! those tables, or are proved by what lies there, so a JVM that differs never gets a guess.

mod code;
mod counters;
mod flags;
pub(crate) mod id_blocks;
mod layout;
mod threads;
mod unwind;
mod walk;

pub use self::counters::{Counter, Counters};
pub use self::flags::keep_debug_info_between_safepoints;
pub use self::threads::{StatusField, ThreadFields};
pub use self::walk::{AsyncFrame, AsyncWalker, Unwalkable};

/// # Safety
/// `address` holds a `T`.
unsafe fn peek<T: Copy>(address: usize) -> T {
    // SAFETY: by the contract above. Volatile, because the JVM changes this memory unseen.
    unsafe { (address as *const T).read_volatile() }
}
