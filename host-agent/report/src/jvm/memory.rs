//! Whether a heap is the right size.

use serde::Serialize;

use super::Jvm;

const MIB: f64 = (1 << 20) as f64;
/// Collectors work well with about three times the live data.
const HEADROOM: f64 = 3.0;
/// Spark refuses to start with less than 450 MiB.
const LEAST_SPARK_HEAP: f64 = 512.0 * MIB;
const LEAST_HEAP: f64 = 128.0 * MIB;
/// The least `spark.executor.memoryOverhead` that Spark chooses itself.
const LEAST_OVERHEAD: f64 = 384.0 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    TooSmall,
    Fits,
    TooLarge,
}

/// In bytes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Advice {
    pub verdict: Verdict,
    pub heap: f64,
    /// What a container needs besides the heap.
    pub overhead: f64,
}

impl Advice {
    /// Shrinking goes by the most that a collection left, which includes old garbage, and growing by the least.
    /// So both err towards leaving the heap alone.
    pub fn of(jvm: &Jvm, outside_heap: Option<f64>) -> Option<Self> {
        let (max, gc_share) = (jvm.heap_max?, jvm.gc_share?);
        let least = if jvm.identity.role.is_some() { LEAST_SPARK_HEAP } else { LEAST_HEAP };
        let enough = rounded_up((jvm.heap_after_gc.or(jvm.heap_peak)? * HEADROOM).max(least));
        let floor = jvm.heap_floor.unwrap_or(0.0);
        let (verdict, heap) = if floor >= 0.85 * max || floor >= 0.5 * max && gc_share >= 0.1 {
            (Verdict::TooSmall, rounded_up(floor * HEADROOM))
        } else if enough <= rounded_up(max) / 2.0 && gc_share < 0.05 {
            (Verdict::TooLarge, enough)
        } else {
            // Some collectors report a little less than -Xmx.
            (Verdict::Fits, rounded_up(max))
        };
        Some(Self {
            verdict,
            heap,
            overhead: rounded_up((outside_heap.unwrap_or(0.0) * 1.25).max(LEAST_OVERHEAD)),
        })
    }
}

/// To a size that people would type: a quarter of the power of two below it, and at least 16 MiB.
fn rounded_up(bytes: f64) -> f64 {
    let step = (bytes.log2().floor().exp2() / 4.0).max(16.0 * MIB);
    (bytes / step).ceil() * step
}
