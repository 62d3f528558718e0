//! What each operating-system thread keeps for its hooks.
//!
//! A call is recorded where it ends, with its start carried in a woven local, so a virtual thread
//! may change carriers in between.

use std::cell::{Cell, RefCell};

use crossbeam::queue::SegQueue;
use parking_lot::Mutex;

use super::buffer::Buffer;
use crate::mailbox::Mailbox;

/// Mailboxes are never freed, so a hook can run at any moment of the process's life. A thread that
/// ends leaves its mailbox, counts and all, to the next: there are as many as threads at their peak.
type Shared = &'static Mailbox<Buffer>;

static ALL: Mutex<Vec<Shared>> = Mutex::new(Vec::new());
static VACANT: SegQueue<Shared> = SegQueue::new();

/// A thread keeps no more than this for copying text between calls.
const KEPT_SCRATCH_UNITS: usize = 4096;

#[derive(Default)]
struct Owned {
    mailbox: Cell<Option<Shared>>,
    scratch: RefCell<Vec<u16>>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        ACTIVE.set(None);
        if let Some(mailbox) = self.mailbox.take() {
            VACANT.push(mailbox);
        }
    }
}

thread_local! {
    /// All that a timed call reads. Empty before the first call, and while suppressed.
    static ACTIVE: Cell<Option<Shared>> = const { Cell::new(None) };
    static SUPPRESSED: Cell<bool> = const { Cell::new(false) };
    static OWNED: Owned = Owned::default();
}

#[inline(always)]
pub fn with_buffer(record: impl FnOnce(&mut Buffer)) {
    if let Some(mailbox) = ACTIVE.get().or_else(activate) {
        mailbox.update(record);
    }
}

#[cold]
fn activate() -> Option<Shared> {
    if is_suppressed() {
        return None;
    }
    let mailbox = OWNED.try_with(|owned| {
        let mailbox = owned.mailbox.get().or_else(|| VACANT.pop()).unwrap_or_else(|| {
            let mailbox = Box::leak(Box::new(Mailbox::new()));
            ALL.lock().push(mailbox);
            mailbox
        });
        owned.mailbox.set(Some(mailbox));
        mailbox
    });
    ACTIVE.set(mailbox.ok());
    mailbox.ok()
}

/// Lends the thread's buffer for text, unless its hooks are suppressed.
#[inline]
pub fn with_scratch(body: impl FnOnce(&mut Vec<u16>)) {
    if is_suppressed() {
        return;
    }
    let _ = OWNED.try_with(|owned| {
        let mut scratch = owned.scratch.borrow_mut();
        body(&mut scratch);
        if scratch.capacity() > KEPT_SCRATCH_UNITS {
            *scratch = Vec::new();
        }
    });
}

/// Runs Java code on our behalf, with this thread's hooks recording nothing.
#[inline(always)]
pub fn suppressed<T>(body: impl FnOnce() -> T) -> T {
    struct Restore(Option<Shared>, bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            ACTIVE.set(self.0);
            SUPPRESSED.set(self.1);
        }
    }
    let _restore = Restore(ACTIVE.take(), SUPPRESSED.replace(true));
    body()
}

#[inline]
pub fn is_suppressed() -> bool {
    SUPPRESSED.get()
}

pub fn mailboxes() -> Vec<Shared> {
    ALL.lock().clone()
}
