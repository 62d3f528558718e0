//! Lets writers take turns at a shared state and buffer for one atomic operation each. A reader takes the buffer
//! away by turning them to a second one, so no writer ever waits for it.
#![allow(unsafe_code, reason = "a lock that is released by a plain store")]

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use crossbeam::utils::Backoff;
use parking_lot::Mutex;

/// Which buffer the writers have.
const SIDE: u8 = 1;
const TAKEN: u8 = 2;

#[derive(Default)]
pub struct Turns<S, B> {
    word: AtomicU8,
    state: UnsafeCell<S>,
    buffers: [UnsafeCell<B>; 2],
    reading: Mutex<()>,
}

// SAFETY: as under a mutex, each part has one user at a time.
unsafe impl<S: Send, B: Send> Sync for Turns<S, B> {}

pub struct Turn<'a, S, B> {
    turns: &'a Turns<S, B>,
    side: u8,
    /// It lends the state out, so it is no more shareable than that.
    _lends: PhantomData<&'a mut (S, B)>,
}

impl<S, B: Default> Turns<S, B> {
    /// Keep it for nanoseconds: nothing wakes a writer that finds it taken.
    #[inline(always)]
    pub fn take(&self) -> Turn<'_, S, B> {
        let side = self.try_take().unwrap_or_else(|| self.wait());
        Turn { turns: self, side, _lends: PhantomData }
    }

    #[inline(always)]
    fn try_take(&self) -> Option<u8> {
        let side = self.word.load(Relaxed) & SIDE;
        self.word.compare_exchange(side, side | TAKEN, Acquire, Relaxed).ok()
    }

    #[cold]
    fn wait(&self) -> u8 {
        let backoff = Backoff::new();
        loop {
            match self.try_take() {
                Some(side) => return side,
                // Its holder has been preempted, and may need this CPU.
                None if backoff.is_completed() => std::thread::sleep(Duration::from_micros(50)),
                None => backoff.snooze(),
            }
        }
    }

    /// What has been written since the last time. None if a writer has its turn.
    pub fn read(&self) -> Option<B> {
        let _reading = self.reading.lock();
        let side = self.word.load(Relaxed) & SIDE;
        self.word.compare_exchange(side, side ^ SIDE, AcqRel, Relaxed).ok()?;
        // SAFETY: no writer had this side, and none gets it until a reader turns them back.
        Some(std::mem::take(unsafe { &mut *self.buffers[usize::from(side)].get() }))
    }
}

impl<S, B> Turn<'_, S, B> {
    #[inline(always)]
    pub fn buffer(&mut self) -> &mut B {
        // SAFETY: setting TAKEN gave this turn the state and this side.
        unsafe { &mut *self.turns.buffers[usize::from(self.side & SIDE)].get() }
    }
}

impl<S, B> Deref for Turn<'_, S, B> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        // SAFETY: as above.
        unsafe { &*self.turns.state.get() }
    }
}

impl<S, B> DerefMut for Turn<'_, S, B> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut S {
        // SAFETY: as above.
        unsafe { &mut *self.turns.state.get() }
    }
}

impl<S, B> Drop for Turn<'_, S, B> {
    #[inline(always)]
    fn drop(&mut self) {
        self.turns.word.store(self.side, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::Turns;

    #[test]
    fn the_reader_gets_every_write_once_and_in_order() {
        let (turns, mut read) = (Turns::<u32, Vec<u32>>::default(), Vec::new());
        let write = || {
            for _ in 0..200_000 {
                let mut turn = turns.take();
                *turn += 1;
                let number = *turn;
                turn.buffer().push(number);
            }
        };
        std::thread::scope(|scope| {
            let writers = [(); 3].map(|()| scope.spawn(write));
            while !writers.iter().all(|writer| writer.is_finished()) {
                read.extend(turns.read().into_iter().flatten());
            }
        });
        read.extend(turns.read().unwrap());
        assert!(read.into_iter().eq(1..=600_000));
    }
}
