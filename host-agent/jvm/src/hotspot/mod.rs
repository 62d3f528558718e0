//! What profiling needs from HotSpot and JVMTI does not offer.
//!
//! HotSpot describes its own structures in exported tables, for debuggers. Every offset used here
//! comes from those tables, so a JVM that lacks one gets an error that names it, never a guess.

mod code;
mod counters;
mod flags;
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
