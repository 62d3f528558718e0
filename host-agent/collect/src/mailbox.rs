//! Passes a buffer from the thread that fills it to the thread that drains it. Neither ever waits.
#![allow(unsafe_code, reason = "ownership of a box moves through an atomic pointer")]

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

/// Holds nothing, a value, or the mark that the writer has the value out. Whoever swaps the pointer
/// out owns the value. Aligned so that two threads' mailboxes never share a cache line.
#[repr(align(128))]
pub struct Mailbox<T> {
    slot: AtomicPtr<T>,
    /// A value moves between threads but is never shared, as under a mutex.
    _value: PhantomData<std::sync::Mutex<Box<T>>>,
}

/// The writer has the value out; try again shortly.
#[derive(Debug)]
struct InUse;

impl<T: Default> Mailbox<T> {
    /// No allocation has this address.
    const IN_USE: *mut T = ptr::without_provenance_mut(usize::MAX);

    pub fn new() -> Self {
        Self { slot: AtomicPtr::default(), _value: PhantomData }
    }

    /// Changes the value, making one if it was taken. A nested or concurrent call does nothing.
    #[inline(always)]
    pub fn update(&self, change: impl FnOnce(&mut T)) {
        let mut value = self.slot.swap(Self::IN_USE, Acquire);
        if value == Self::IN_USE {
            return;
        }
        if value.is_null() {
            value = Self::make();
        }
        // SAFETY: the pointer came from a box, and the swap made this call its only owner.
        change(unsafe { &mut *value });
        self.slot.store(value, Release);
    }

    #[cold]
    fn make() -> *mut T {
        Box::into_raw(Box::default())
    }

    /// Takes every value. A writer that was preempted with its value out is waited for until `give_up`;
    /// its value then stays for the next time, and the answer is false.
    pub fn take_all<'a>(
        mailboxes: impl Iterator<Item = &'a Self>,
        give_up: Instant,
        mut receive: impl FnMut(T),
    ) -> bool
    where
        T: 'a,
    {
        until_taken(mailboxes, give_up, |mailbox| {
            mailbox.take().map(|value| value.map(|value| receive(*value))).is_ok()
        })
    }

    fn take(&self) -> Result<Option<Box<T>>, InUse> {
        let value = self.slot.load(Relaxed);
        if value.is_null() {
            return Ok(None);
        }
        if value == Self::IN_USE
            || self.slot.compare_exchange(value, ptr::null_mut(), Acquire, Relaxed).is_err()
        {
            return Err(InUse);
        }
        // SAFETY: the pointer came from a box, and the exchange made this call its only owner.
        Ok(Some(unsafe { Box::from_raw(value) }))
    }
}

/// Tries each source until `take` says that it has it. False if some were still in use at `give_up`.
pub fn until_taken<S>(
    sources: impl Iterator<Item = S>,
    give_up: Instant,
    mut take: impl FnMut(&S) -> bool,
) -> bool {
    let mut waiting: Vec<S> = sources.collect();
    loop {
        waiting.retain(|source| !take(source));
        if waiting.is_empty() || Instant::now() >= give_up {
            return waiting.is_empty();
        }
        std::thread::sleep(Duration::from_micros(50));
    }
}

impl<T> Drop for Mailbox<T> {
    fn drop(&mut self) {
        let value = *self.slot.get_mut();
        // It is still marked in use only if a change panicked; that value is given up.
        if !value.is_null() && value.addr() != usize::MAX {
            // SAFETY: the pointer came from a box, and nothing else can reach this mailbox now.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Mailbox;

    #[test]
    fn no_update_is_lost_or_seen_half_done() {
        let mailbox = Mailbox::<(u64, u64)>::new();
        let mut total = 0;
        let mut drain = || {
            if let Ok(Some(pair)) = mailbox.take() {
                assert_eq!(pair.0, pair.1);
                total += pair.0;
            }
        };
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                (0..2_000_000).for_each(|_| mailbox.update(|pair| *pair = (pair.0 + 1, pair.1 + 1)))
            });
            while !writer.is_finished() {
                drain();
            }
        });
        drain();
        assert_eq!(total, 2_000_000);
    }
}
