//! Carries samples out of signal handlers, with no lock and no allocation.
//!
//! Handlers append to one arena while the other is read. Each starts again from its beginning, so
//! only as much memory is ever touched as one round needs.

use std::sync::OnceLock;
use std::sync::atomic::{
    AtomicU64, AtomicUsize,
    Ordering::{Relaxed, SeqCst},
};

use parking_lot::Mutex;
use sandweft_jvm::MethodId;
use sandweft_jvm::hotspot::Unwalkable;

/// 8 MiB each: a round of 256 busy CPUs at 10 ms, with stacks 400 deep.
const WORDS: usize = 1 << 20;
const HEADER_WORDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Raw {
    /// The platform thread whose timer fired.
    pub timer_thread_id: i64,
    /// The thread that it was running, if that is a virtual one and the JVM tells.
    pub thread_id: i64,
    pub ticks: u64,
    /// More than one if the timer expired again before the kernel noticed.
    pub count: u64,
    pub unwalkable: Option<Unwalkable>,
}

struct Arena {
    words: OnceLock<Box<[AtomicU64]>>,
    used: AtomicUsize,
    writers: AtomicUsize,
}

pub struct Arenas {
    both: [Arena; 2],
    current: AtomicUsize,
    dropped: AtomicU64,
    reading: Mutex<()>,
}

impl Arenas {
    pub const fn new() -> Self {
        Self {
            both: [const {
                Arena { words: OnceLock::new(), used: AtomicUsize::new(0), writers: AtomicUsize::new(0) }
            }; 2],
            current: AtomicUsize::new(0),
            dropped: AtomicU64::new(0),
            reading: Mutex::new(()),
        }
    }

    /// Until then, samples are dropped.
    pub fn allocate(&self) {
        for arena in &self.both {
            #[allow(
                unsafe_code,
                reason = "pages that are zeroed by the kernel take no memory until they are used"
            )]
            // SAFETY: zero is a valid number.
            arena.words.get_or_init(|| unsafe { Box::new_zeroed_slice(WORDS).assume_init() });
        }
    }

    pub fn write(&self, raw: Raw, methods: impl ExactSizeIterator<Item = MethodId>) {
        let arena = loop {
            let current = self.current.load(SeqCst);
            let arena = &self.both[current];
            arena.writers.fetch_add(1, SeqCst);
            if self.current.load(SeqCst) == current {
                break arena;
            }
            arena.writers.fetch_sub(1, SeqCst);
        };
        let (words, length) =
            (arena.words.get().map_or(&[][..], |words| words), HEADER_WORDS + methods.len());
        match arena
            .used
            .try_update(Relaxed, Relaxed, |used| Some(used + length).filter(|&end| end <= words.len()))
        {
            Ok(start) => {
                let reason = raw.unwalkable.map_or(u64::MAX, |reason| reason as u64);
                let header: [_; HEADER_WORDS] = [
                    methods.len() as u64,
                    raw.timer_thread_id as u64,
                    raw.thread_id as u64,
                    raw.ticks,
                    raw.count,
                    reason,
                ];
                let values = header.into_iter().chain(methods.map(|method| method.to_bits() as u64));
                words[start..].iter().zip(values).for_each(|(word, value)| word.store(value, Relaxed));
            }
            Err(_) => self.count_dropped(raw.count),
        }
        arena.writers.fetch_sub(1, SeqCst);
    }

    pub fn count_dropped(&self, count: u64) {
        self.dropped.fetch_add(count, Relaxed);
    }

    pub fn take_dropped(&self) -> u64 {
        self.dropped.swap(0, Relaxed)
    }

    /// Returns whether all that was written before the call has now been read. It has not if a handler
    /// was preempted while writing; the next call goes on from there.
    pub fn read(&self, mut visit: impl FnMut(Raw, &[MethodId])) -> bool {
        let _reading = self.reading.lock();
        let current = self.current.load(SeqCst);
        self.both[1 - current].empty(&mut visit) && {
            self.current.store(1 - current, SeqCst);
            self.both[current].empty(&mut visit)
        }
    }
}

impl Arena {
    fn empty(&self, visit: &mut impl FnMut(Raw, &[MethodId])) -> bool {
        if self.writers.load(SeqCst) > 0 {
            return false;
        }
        let used = self.words.get().map_or(&[][..], |words| &words[..self.used.swap(0, SeqCst)]);
        let (mut words, mut methods) = (used.iter().map(|word| word.load(Relaxed)), Vec::new());
        while words.len() > 0 {
            let [depth, timer_thread_id, thread_id, ticks, count, reason] =
                [(); HEADER_WORDS].map(|()| words.next().unwrap_or(0));
            methods.clear();
            #[allow(unsafe_code, reason = "a made-up id would crash the JVM")]
            // SAFETY: these words were written from ids.
            methods.extend(
                words.by_ref().take(depth as usize).map(|bits| unsafe { MethodId::from_bits(bits as usize) }),
            );
            let unwalkable = Unwalkable::ALL.into_iter().find(|&known| known as u64 == reason);
            visit(
                Raw {
                    timer_thread_id: timer_thread_id as i64,
                    thread_id: thread_id as i64,
                    ticks,
                    count,
                    unwalkable,
                },
                &methods,
            );
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use sandweft_jvm::hotspot::AsyncFrame;

    use super::*;

    fn write(arenas: &Arenas, thread: i64, depth: usize) {
        let raw = Raw {
            timer_thread_id: thread,
            thread_id: -thread,
            ticks: depth as u64,
            count: 1,
            unwalkable: None,
        };
        arenas.write(raw, std::iter::repeat_n(AsyncFrame::default().method, depth));
    }

    #[test]
    fn every_sample_is_read_whole_or_counted_as_dropped() {
        let (arenas, mut read) = (Arenas::new(), 0);
        arenas.allocate();
        let mut visit = |raw: Raw, methods: &[MethodId]| {
            assert_eq!((raw.thread_id, raw.ticks), (-raw.timer_thread_id, methods.len() as u64));
            read += 1;
        };
        std::thread::scope(|scope| {
            let arenas = &arenas;
            let writers = [1, 2, 3]
                .map(|thread| scope.spawn(move || (0..50_000).for_each(|n| write(arenas, thread, n % 90))));
            while !writers.iter().all(|writer| writer.is_finished()) {
                arenas.read(&mut visit);
            }
        });
        assert!(arenas.read(&mut visit));
        assert_eq!(read + arenas.take_dropped(), 150_000);

        (0..3).for_each(|_| write(&arenas, 1, WORDS / 3));
        assert_eq!(arenas.take_dropped(), 1);
    }
}
