//! All that a reporter's thread shares with others: its bounded queue, its orders and its health.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{EventfdFlags, PollFd, PollFlags};
use sandweft_model::record::{Batch, PluginHealth, PluginState, RecordKind};

use super::status::without_others_errors;
use crate::host::poll_until;
use crate::plugin::Plugin;
use crate::spec::Spec;
use crate::{lock, text};

/// What a batch takes beside its text.
const BATCH_OVERHEAD_BYTES: u64 = 128;
/// A type with more than this queued at the close may take a noticeable part of the time that is left.
const BULK_BYTES: u64 = 1 << 20;
/// A reporter that takes no batch for this long is not waited for.
const STALL: Duration = Duration::from_secs(1);
const OVERFLOW_LOG_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Mailbox {
    state: Mutex<State>,
    /// An eventfd, so that the thread can wait for orders and for clients at once.
    bell: OwnedFd,
    /// Told when the thread takes a batch, and when it finishes.
    progress: Condvar,
}

pub(super) struct State {
    /// What the reporter runs with, or is about to.
    pub spec: Spec,
    /// Of its file, once that has been read.
    pub sha256: Option<String>,
    /// `queued` includes the batch that is being delivered.
    pub health: PluginHealth,
    pub replacement: Option<Plugin>,
    pub close_by: Option<Instant>,
    /// Whether the operator has yet to hear how many records were lost.
    pub owes_account: bool,
    pub is_finished: bool,
    queue: VecDeque<Arc<Batch>>,
    queued_bytes: u64,
    /// Waiting for it was in vain, and its queue has not run empty since.
    is_behind: bool,
    overflow_logged: Option<Instant>,
    /// ProcessInfo is made once, so it is kept for a replacement.
    process_info: Vec<Arc<Batch>>,
    withheld: Vec<RecordKind>,
}

fn weight(batch: &Batch) -> u64 {
    batch.lines.len() as u64 + BATCH_OVERHEAD_BYTES
}

impl State {
    /// Puts ProcessInfo first, once: a replacement may write somewhere else, and knows nothing of the process.
    pub fn introduce_process(&mut self) {
        while let Some(queued) = self.remove_oldest(RecordKind::ProcessInfo) {
            self.health.queued -= u64::from(queued.count);
        }
        for batch in self.process_info.iter().rev().filter(|batch| self.spec.may_see(batch.kind)) {
            self.queue.push_front(batch.clone());
            self.queued_bytes += weight(batch);
            self.health.queued += u64::from(batch.count);
        }
    }

    fn remove_oldest(&mut self, kind: RecordKind) -> Option<Arc<Batch>> {
        let position = self.queue.iter().position(|batch| batch.kind == kind)?;
        self.queue.remove(position).inspect(|batch| self.queued_bytes -= weight(batch))
    }

    fn would_overflow(&self, batch: &Batch) -> bool {
        !self.queue.is_empty()
            && self.spec.may_see(batch.kind)
            && self.queued_bytes + weight(batch) > self.spec.limits.queue
    }

    fn bytes_by_kind(&self) -> BTreeMap<RecordKind, u64> {
        let mut bytes = BTreeMap::new();
        self.queue.iter().for_each(|batch| *bytes.entry(batch.kind).or_default() += weight(batch));
        bytes
    }

    /// The oldest batch of the type that takes the most room, so that a flood of one type spares the others.
    fn evict(&mut self) -> Option<Arc<Batch>> {
        let (&bulkiest, _) = self.bytes_by_kind().iter().max_by_key(|(_, bytes)| **bytes)?;
        self.remove_oldest(bulkiest)
    }

    /// If time may run out, the bulky types go last. Each type keeps its order.
    fn put_bulk_last(&mut self) {
        let bytes = self.bytes_by_kind();
        self.queue.make_contiguous().sort_by_key(|batch| bytes[&batch.kind] > BULK_BYTES);
    }

    pub fn settle(&mut self, delivered: u32, dropped: u32) {
        self.health.queued -= u64::from(delivered) + u64::from(dropped);
        self.health.delivered += u64::from(delivered);
        self.health.dropped += u64::from(dropped);
    }

    pub fn disable(&mut self, reason: String) {
        (self.queue, self.queued_bytes) = Default::default();
        self.health.dropped += std::mem::take(&mut self.health.queued);
        self.health.state = PluginState::Disabled;
        self.health.last_error = Some(reason);
    }

    /// Takes a batch, and returns what the operator should be told of that.
    fn push(&mut self, batch: &Arc<Batch>) -> Option<(log::Level, String)> {
        if batch.kind == RecordKind::ProcessInfo {
            self.process_info.push(batch.clone());
        }
        if !self.spec.may_see(batch.kind) {
            if self.withheld.contains(&batch.kind) {
                return None;
            }
            self.withheld.push(batch.kind);
            let (name, kind) = (&self.spec.name, batch.kind.name());
            let advice = self.spec.advice("records", &format!("[{kind}]"));
            let message =
                format!("plugin {name} gets no {kind} records, which hold application values; {advice}");
            return Some((log::Level::Info, message));
        }
        if self.health.state == PluginState::Disabled {
            self.health.dropped += u64::from(batch.count);
            return None;
        }
        let censored = without_others_errors(batch, &self.spec).map(Arc::new);
        let batch = censored.as_ref().unwrap_or(batch);
        self.queue.push_back(batch.clone());
        self.queued_bytes += weight(batch);
        self.health.queued += u64::from(batch.count);
        // The new batch counts too: it must not push out smaller types than its own.
        let dropped_before = self.health.dropped;
        while self.queued_bytes > self.spec.limits.queue
            && self.queue.len() > 1
            && let Some(oldest) = self.evict()
        {
            self.settle(0, oldest.count);
        }
        if self.health.dropped == dropped_before
            || self.overflow_logged.is_some_and(|logged| logged.elapsed() < OVERFLOW_LOG_INTERVAL)
        {
            return None;
        }
        self.overflow_logged = Some(Instant::now());
        let (name, limit) = (&self.spec.name, text::size(self.spec.limits.queue));
        let message = format!(
            "reporter {name} is behind and its queue of {limit} (plugins.{name}.limits.queue) is full; \
             its oldest records are being dropped"
        );
        Some((log::Level::Warn, message))
    }
}

impl Mailbox {
    pub fn new(spec: Spec) -> io::Result<Self> {
        let state = State {
            health: PluginHealth { name: spec.name.clone(), ..PluginHealth::default() },
            spec,
            sha256: None,
            replacement: None,
            close_by: None,
            owes_account: true,
            is_finished: false,
            queue: VecDeque::new(),
            queued_bytes: 0,
            is_behind: false,
            overflow_logged: None,
            process_info: Vec::new(),
            withheld: Vec::new(),
        };
        let bell = rustix::event::eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        Ok(Self { state: Mutex::new(state), bell, progress: Condvar::new() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Changes the state and wakes the thread.
    fn post<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.state());
        // It fails only when it has been rung 2^64 times.
        let _ = rustix::io::write(&self.bell, &1u64.to_ne_bytes());
        outcome
    }

    pub fn submit(&self, batch: &Arc<Batch>) {
        if let Some((level, message)) = self.post(|state| state.push(batch)) {
            log::log!(level, "{message}");
        }
    }

    pub fn pop(&self) -> Option<Arc<Batch>> {
        let mut state = self.state();
        let batch = state.queue.pop_front().inspect(|batch| state.queued_bytes -= weight(batch));
        state.is_behind &= batch.is_some();
        self.progress.notify_all();
        batch
    }

    /// Waits until the batch fits, for as long as the thread keeps taking others.
    pub fn await_room(&self, batch: &Batch, until: Instant) {
        let mut state = self.state();
        while !state.is_behind && state.would_overflow(batch) {
            let patience = until.saturating_duration_since(Instant::now()).min(STALL);
            let waited;
            (state, waited) =
                self.progress.wait_timeout(state, patience).unwrap_or_else(PoisonError::into_inner);
            state.is_behind = waited.timed_out();
        }
    }

    pub fn replace(&self, plugin: Plugin) {
        self.post(|state| {
            (state.spec, state.sha256) = (plugin.spec.clone(), plugin.sha256.clone());
            (state.health.state, state.owes_account) = (PluginState::Starting, true);
            state.replacement = Some(plugin);
        });
    }

    pub fn close_by(&self, deadline: Instant) {
        self.post(|state| {
            state.close_by = Some(state.close_by.map_or(deadline, |set| set.min(deadline)));
            state.put_bulk_last();
        });
    }

    /// Sleeps until there is mail, a client or the time has come, and says whether a client is waiting.
    pub fn wait<'a>(&self, listeners: impl Iterator<Item = BorrowedFd<'a>>, until: Option<Instant>) -> bool {
        let mut descriptors = vec![PollFd::new(&self.bell, PollFlags::IN)];
        descriptors.extend(listeners.map(|listener| PollFd::from_borrowed_fd(listener, PollFlags::IN)));
        let _ = poll_until(&mut descriptors, until);
        let _ = rustix::io::read(&self.bell, &mut [0; 8]);
        descriptors[1..].iter().any(|listener| !listener.revents().is_empty())
    }

    pub fn finish(&self) {
        self.account_for_losses();
        self.state().is_finished = true;
        self.progress.notify_all();
    }

    /// Waits for the thread to finish, but no longer than the deadline.
    pub fn await_finish(&self, deadline: Instant) {
        let left = deadline.saturating_duration_since(Instant::now());
        drop(self.progress.wait_timeout_while(self.state(), left, |state| !state.is_finished));
        self.account_for_losses();
    }

    fn account_for_losses(&self) {
        let mut state = self.state();
        let owes_account = std::mem::take(&mut state.owes_account);
        let PluginHealth { name, delivered, dropped, queued, last_error, .. } = state.health.clone();
        drop(state);
        let lost = dropped + queued;
        if owes_account && lost > 0 {
            let fallback = if queued > 0 { "it did not finish in time" } else { "its queue overflowed" };
            let reason = last_error.unwrap_or(fallback.into());
            log::warn!("reporter {name} lost {lost} records of {}: {reason}", lost + delivered);
        }
    }
}
