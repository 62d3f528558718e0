//! Time. `SystemTime::now` and `Instant::now` panic in WebAssembly: use these.

use std::time::Duration;

use crate::sys;

/// The time since 1970, UTC. It can step.
pub fn wall() -> Duration {
    Duration::from_nanos(sys::clock::wall_nanos())
}

/// The time since some moment before this instance began. It never goes back.
pub fn monotonic() -> Duration {
    Duration::from_nanos(sys::clock::monotonic_nanos())
}

/// Asks for one call of `wake`, no sooner than this. It replaces an earlier request.
pub fn wake_after(delay: Duration) {
    sys::clock::wake_after(millis(delay));
}

pub(crate) fn millis(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}
