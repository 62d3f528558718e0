//! Samples for which a thread takes its own stack: allocations and waits for locks.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crossbeam::queue::SegQueue;
use sandweft_jvm::{Env, Error, JClass, JObject, MethodId, Result, Topic};
use sandweft_pipeline::stacks::{Amount, Sample, SampleKind, source_class_name};

use super::events::Events;
use super::namer::{MAX_DEPTH, Names};
use super::{Sink, Taken};
use crate::{THREAD_PREFIX, calls, clock};

/// What samples may take while they wait to be named.
const MAX_WAITING_BYTES: usize = 32 << 20;
const FIRST_WITH_HEAP_SAMPLING: u32 = 11;

static WAITING: SegQueue<Traced> = SegQueue::new();
static WAITING_BYTES: AtomicUsize = AtomicUsize::new(0);
/// By kind.
static DROPPED: [AtomicU64; SampleKind::ALL.len()] = [const { AtomicU64::new(0) }; _];
static MEAN_BYTES: AtomicU32 = AtomicU32::new(1);

thread_local! {
    /// The size of the object that this thread sampled last, on JDK 11.
    static LAST_SAMPLED_BYTES: Cell<f64> = const { Cell::new(0.0) };
}

struct Traced {
    kind: SampleKind,
    thread_id: i64,
    thread_name: String,
    ticks: u64,
    class_name: String,
    methods: Vec<MethodId>,
    amount: Amount,
}

impl Traced {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.thread_name.len() + self.class_name.len() + size_of_val(&*self.methods)
    }
}

pub fn start_allocations(events: &Events, mean_bytes: u32) -> Result<()> {
    if events.vm.release() < FIRST_WITH_HEAP_SAMPLING {
        return Err(Error::Missing(format!("allocation sampling before JDK {FIRST_WITH_HEAP_SAMPLING}")));
    }
    MEAN_BYTES.store(mean_bytes, Relaxed);
    events.subscribe(Topic::Allocations { mean_bytes }).map_err(|error| {
        Error::Missing(format!(
            "allocation sampler to spare; only one profiler can have it at a time ({error})"
        ))
    })
}

/// The JVM samples at random distances with the given mean, so a larger object is likelier to be hit.
pub fn allocated(events: &Events, env: &mut Env, thread: &JObject, class: &JClass, bytes: u64) {
    let (bytes, mean) = (bytes as f64, f64::from(MEAN_BYTES.load(Relaxed)));
    let mut objects = -1.0 / (-bytes / mean).exp_m1();
    if events.vm.release() == FIRST_WITH_HEAP_SAMPLING {
        // This release shortens each distance by the object sampled last, unless it is shorter than that already.
        // So the objects within that many bytes are hit too often, and each hit stands for fewer.
        let last = LAST_SAMPLED_BYTES.replace(bytes);
        let (within, longer) = ((last / bytes).ceil(), (-last / mean).exp());
        objects = objects * (1.0 + longer - (-within * bytes / mean).exp()) - within * longer;
    }
    let probability = 1.0 / objects;
    let event =
        Event { kind: SampleKind::Allocation, amount: Amount::sampled(bytes, probability), hook_frames: 0 };
    record(events, env, thread, class, event);
}

pub struct Event {
    pub kind: SampleKind,
    pub amount: Amount,
    /// The innermost frames that are ours.
    pub hook_frames: i32,
}

/// `thread` is the current one.
pub fn record(events: &Events, env: &mut Env, thread: &JObject, class: &JClass, event: Event) {
    let Event { kind, amount, hook_frames } = event;
    // A thread that is attaching allocates its own `Thread` before it has one.
    if thread.is_null() || calls::is_suppressed() {
        return;
    }
    if WAITING_BYTES.load(Relaxed) > MAX_WAITING_BYTES {
        DROPPED[kind as usize].fetch_add(1, Relaxed);
        return;
    }
    let mut trace = || {
        let (vm, ticks, mut frames) = (events.vm, clock::ticks(), Vec::new());
        vm.stack(&JObject::null(), hook_frames, MAX_DEPTH, &mut frames).ok()?;
        Some(Traced {
            kind,
            thread_id: events.threads.id(env, thread),
            thread_name: vm.thread_name(env, thread).ok()?,
            ticks,
            class_name: vm.class_name(class).ok()?,
            methods: frames.iter().map(|frame| frame.method).collect(),
            amount,
        })
    };
    // It fails only once the thread, or the JVM, is past its end.
    if let Some(traced) = trace() {
        WAITING_BYTES.fetch_add(traced.bytes(), Relaxed);
        WAITING.push(traced);
    }
}

pub fn read(env: &mut Env, names: &mut Names, sink: &Sink) {
    let waiting = std::iter::from_fn(|| WAITING.pop()).take(WAITING.len());
    let samples = waiting.filter_map(|traced| {
        WAITING_BYTES.fetch_sub(traced.bytes(), Relaxed);
        let Traced { kind, thread_id, thread_name, ticks, class_name, methods, amount } = traced;
        (!thread_name.starts_with(THREAD_PREFIX)).then(|| {
            let sample = Sample::new(kind, thread_name.into(), names.stack(env, &methods));
            let sample = Sample { class_name: Some(source_class_name(&class_name).into()), ..sample };
            Taken { thread_id, ticks, sample, amount }
        })
    });
    sink.submit(samples.collect());
    for kind in [SampleKind::Allocation, SampleKind::Lock] {
        sink.count_dropped(kind, DROPPED[kind as usize].swap(0, Relaxed));
    }
}
