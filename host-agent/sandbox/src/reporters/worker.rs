//! A reporter's thread, which keeps the contract in `wit/reporter.wit`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use log::Level;
use sandweft_model::record::{PluginState, RecordKind};

use super::guest::{Batch, Failure, Fault, Guest};
use super::mailbox::Mailbox;
use crate::host::context::Context;
use crate::instance::Stopped;
use crate::plugin::{self, Plugin};
use crate::supervision::{Backoff, CpuShare, MAX_TRAPS, Traps, thread_cpu_time};
use crate::text::printable;

/// Runs a reporter until it is closed. `load` may take long, and records queue up meanwhile.
pub(super) fn run(mailbox: &Mailbox, load: impl FnOnce() -> anyhow::Result<Plugin>) {
    let work = || {
        let plugin = load();
        let mut worker = Worker::new(mailbox);
        match plugin {
            Ok(plugin) => {
                let mut state = mailbox.state();
                if state.replacement.is_none() {
                    state.sha256 = plugin.sha256.clone();
                }
                worker.running = Some(Running::new(plugin));
            }
            Err(error) => {
                log::error!("{}; it gets no records", plugin::problem(&worker.name, &error));
                worker.disable(printable(&format!("{error:#}")));
            }
        }
        worker.serve();
    };
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        mailbox.state().disable("an internal fault stopped its thread".into());
    }
    mailbox.finish();
}

struct Worker<'a> {
    name: String,
    mailbox: &'a Mailbox,
    /// None while it is disabled.
    running: Option<Running>,
    /// What ran before a reload, kept until the new one has opened.
    fallback: Option<Plugin>,
    pending: Option<Pending>,
    has_opened: bool,
    /// A reload brought what is running, and it has not opened yet.
    is_newcomer: bool,
    cpu: CpuShare,
    close_by: Option<Instant>,
}

struct Running {
    plugin: Plugin,
    context: Arc<Context>,
    guest: Option<Guest>,
    needs_flush: bool,
    backoff: Backoff,
    traps: Traps,
    /// Whether the operator has been told of the failures that it is having.
    is_failing: bool,
}

/// What is left of the batch that is being delivered.
struct Pending {
    kind: RecordKind,
    batch: Batch,
    has_trapped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Call {
    Open,
    Report,
    Flush,
    Wake,
}

impl Running {
    fn new(plugin: Plugin) -> Self {
        let context = plugin.new_context(false);
        let (backoff, traps) = Default::default();
        Self { plugin, context, guest: None, needs_flush: false, backoff, traps, is_failing: false }
    }
}

impl<'a> Worker<'a> {
    fn new(mailbox: &'a Mailbox) -> Self {
        Self {
            name: mailbox.state().spec.name.clone(),
            mailbox,
            running: None,
            fallback: None,
            pending: None,
            has_opened: false,
            is_newcomer: false,
            cpu: CpuShare::starting_now(),
            close_by: None,
        }
    }

    fn serve(&mut self) {
        loop {
            self.take_orders();
            if let Some(deadline) = self.close_by {
                return self.drain(deadline);
            }
            let Some(running) = &self.running else {
                self.mailbox.wait(std::iter::empty(), None);
                continue;
            };
            let (now, rest) = (Instant::now(), self.cpu.rest(running.plugin.spec.limits.cpu_percent));
            if rest > Duration::ZERO {
                self.note_throttling();
                self.mailbox.wait(std::iter::empty(), Some(now + rest));
                continue;
            }
            let retry_at = running.backoff.until.filter(|until| *until > now);
            let busy = retry_at.is_none() && self.next_call().map(|call| self.make(call)).is_some();
            self.await_events(if busy { Some(now) } else { retry_at });
        }
    }

    fn take_orders(&mut self) {
        let mut state = self.mailbox.state();
        self.close_by = state.close_by;
        let Some(plugin) = state.replacement.take() else { return };
        drop(state);
        if self.running.as_ref().is_some_and(|old| old.guest.is_some() || self.fallback.is_none()) {
            self.fallback = self.running.as_ref().map(|old| old.plugin.clone());
        }
        self.close_guest();
        (self.running, self.is_newcomer) = (Some(Running::new(plugin)), true);
    }

    fn await_events(&mut self, until: Option<Instant>) {
        let host = self.running.as_ref().and_then(|running| running.guest.as_ref()).map(Guest::host);
        let wake_at = host.and_then(|host| host.wake_at);
        let listeners = host.into_iter().flat_map(|host| host.listeners());
        let has_client = self.mailbox.wait(listeners, until.into_iter().chain(wake_at).min());
        if has_client || wake_at.is_some_and(|due| due <= Instant::now()) {
            self.make(Call::Wake);
        }
    }

    /// Delivers what is queued. Only a trap or a partial delivery earns a second try.
    fn drain(&mut self, deadline: Instant) {
        let mailbox = self.mailbox;
        let progress = || {
            let health = &mailbox.state().health;
            (health.delivered, health.restarts)
        };
        while Instant::now() < deadline
            && let Some(call) = self.next_call()
        {
            // The last flush is part of closing.
            if call == Call::Flush {
                break;
            }
            // A first failure earns one more try too: one busy answer must not cost the last interval.
            let was_failing = self.running.as_ref().is_some_and(|running| running.is_failing);
            let before = progress();
            if self.make(call) && was_failing && progress() == before {
                break;
            }
        }
        self.close_guest();
    }

    fn next_call(&mut self) -> Option<Call> {
        let running = self.running.as_ref()?;
        if running.guest.is_none() {
            return Some(Call::Open);
        }
        loop {
            match &self.pending {
                Some(pending) if running.plugin.spec.may_see(pending.kind) => return Some(Call::Report),
                // A reload took its grant away while this was queued.
                Some(pending) => self.mailbox.state().health.queued -= u64::from(pending.batch.count),
                None => {}
            }
            let next = self.mailbox.pop();
            self.pending = next.map(|next| {
                let (record_type, lines) = (next.kind.name().into(), next.lines.clone());
                Pending {
                    kind: next.kind,
                    batch: Batch { record_type, count: next.count, lines },
                    has_trapped: false,
                }
            });
            if self.pending.is_none() {
                return running.needs_flush.then_some(Call::Flush);
            }
        }
    }

    /// Makes a call and deals with its outcome. Says whether it has to be made again.
    fn make(&mut self, call: Call) -> bool {
        let Some(running) = &mut self.running else { return false };
        let outcome = match (call, &mut running.guest, &self.pending) {
            (Call::Report, Some(guest), Some(pending)) => guest.report(&pending.batch, self.close_by),
            (Call::Flush, Some(guest), _) => guest.flush(self.close_by),
            (Call::Wake, Some(guest), _) => guest.wake(),
            _ => Guest::open(&running.plugin, &running.context, self.close_by)
                .map(|guest| running.guest = Some(guest)),
        };
        let memory_bytes = running.guest.as_ref().map_or(0, |guest| guest.host().memory.used);
        let mut state = self.mailbox.state();
        (state.health.memory_bytes, state.health.cpu_nanos) =
            (memory_bytes, thread_cpu_time().as_nanos() as u64);
        drop(state);
        match outcome {
            Ok(()) => self.succeeded(call),
            Err(Fault::Failed(failure)) => return self.failed(call, &failure),
            Err(Fault::Stopped(stopped)) => return self.trapped(call, stopped),
        }
        false
    }

    fn succeeded(&mut self, call: Call) {
        let Some(running) = &mut self.running else { return };
        match call {
            Call::Wake => return,
            Call::Open => (self.has_opened, self.fallback) = (true, None),
            Call::Report | Call::Flush => {
                running.needs_flush = call == Call::Report;
                running.backoff = Backoff::default();
                running.traps.note_success();
            }
        }
        if call == Call::Report {
            if std::mem::take(&mut running.is_failing) {
                running.context.log(Level::Info, "delivering again");
            }
            self.settle(u32::MAX, false);
        }
        let mut state = self.mailbox.state();
        state.health.state = PluginState::Running;
        if std::mem::take(&mut self.is_newcomer) {
            if let Some(pending) = self.pending.take_if(|pending| pending.kind == RecordKind::ProcessInfo) {
                state.health.queued -= u64::from(pending.batch.count);
            }
            state.introduce_process();
        }
    }

    fn failed(&mut self, call: Call, failure: &Failure) -> bool {
        let reason = printable(&failure.message);
        self.mailbox.state().health.last_error = Some(reason.clone());
        if call == Call::Open && !failure.retry {
            self.give_up(reason);
            return false;
        }
        if call == Call::Report {
            self.settle(failure.delivered, !failure.retry);
        }
        let Some(running) = &mut self.running else { return false };
        if !failure.retry {
            running.needs_flush = call == Call::Report;
            running.context.notice(Level::Warn, &format!("dropped records: {reason}"));
            return false;
        }
        if failure.delivered > 0 {
            running.backoff = Backoff::default();
        }
        running.backoff.fail();
        self.mailbox.state().health.state = PluginState::Retrying;
        // At exit, the account of what was lost gives the reason.
        if !std::mem::replace(&mut running.is_failing, true) && self.close_by.is_none() {
            running
                .context
                .log(Level::Warn, &format!("{reason}; its records are kept, and it will try again"));
        }
        true
    }

    fn trapped(&mut self, call: Call, stopped: Stopped) -> bool {
        let (Some(running), Stopped::Trap(reason)) = (&mut self.running, stopped) else { return false };
        (running.guest, running.needs_flush) = (None, false);
        running.backoff.fail();
        if running.traps.one_more() {
            self.give_up(format!("it was stopped {MAX_TRAPS} times, last because: {reason}"));
            return false;
        }
        running.context.notice(Level::Warn, &format!("was stopped and will be restarted: {reason}"));
        let mut state = self.mailbox.state();
        state.health.restarts += 1;
        (state.health.state, state.health.last_error) = (PluginState::Retrying, Some(reason));
        drop(state);
        if let (Call::Report, Some(pending)) = (call, &mut self.pending)
            && std::mem::replace(&mut pending.has_trapped, true)
        {
            self.settle(0, true);
        }
        true
    }

    /// Counts the first records of the pending batch as delivered, and drops or keeps the rest.
    fn settle(&mut self, delivered: u32, drop_rest: bool) {
        let Some(Pending { batch, .. }) = &mut self.pending else { return };
        let delivered = delivered.min(batch.count);
        let dropped = if drop_rest { batch.count - delivered } else { 0 };
        self.mailbox.state().settle(delivered, dropped);
        batch.count -= delivered + dropped;
        if batch.count == 0 {
            self.pending = None;
        } else {
            let done: usize = batch.lines.split_inclusive('\n').take(delivered as usize).map(str::len).sum();
            batch.lines.drain(..done);
        }
    }

    /// Goes back to what ran before a reload or, if nothing did, disables the reporter.
    fn give_up(&mut self, reason: String) {
        let Some(old) = self.fallback.take() else {
            log::error!("plugin {} is disabled until its options or its file change: {reason}", self.name);
            return self.disable(reason);
        };
        log::error!("plugin {} keeps its old options and code, as the new did not open: {reason}", self.name);
        let mut state = self.mailbox.state();
        if state.replacement.is_none() {
            (state.spec, state.sha256) = (old.spec.clone(), old.sha256.clone());
        }
        (self.running, self.is_newcomer) = (Some(Running::new(old)), false);
    }

    fn disable(&mut self, reason: String) {
        self.running = None;
        let mut state = self.mailbox.state();
        // A replacement that is already waiting inherits the records.
        if state.replacement.is_none() {
            self.pending = None;
            state.disable(reason);
            state.health.memory_bytes = 0;
            // That it never started has been said, and says it all.
            state.owes_account &= self.has_opened;
        }
    }

    fn close_guest(&mut self) {
        let Some(running) = &mut self.running else { return };
        let Some(mut guest) = running.guest.take() else { return };
        let flushed = if running.needs_flush { guest.flush(self.close_by) } else { Ok(()) };
        let closed = match flushed {
            Err(Fault::Stopped(_)) => flushed,
            _ => flushed.and(guest.close(self.close_by)),
        };
        if let Err(Fault::Failed(Failure { message, .. }) | Fault::Stopped(Stopped::Trap(message))) = closed {
            running.context.notice(Level::Warn, &format!("did not close cleanly: {message}"));
            self.mailbox.state().health.last_error = Some(printable(&message));
        }
    }

    fn note_throttling(&self) {
        let Some(Running { context, .. }) = &self.running else { return };
        let (name, percent) = (&self.name, context.spec.limits.cpu_percent);
        context.notice(Level::Warn, &format!("is held to {percent}% of a core (plugins.{name}.limits.cpu)"));
    }
}
