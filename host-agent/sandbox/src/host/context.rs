//! What the host keeps for a plugin across restarts: its grants, its quotas and the running call's deadline.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use log::Level;

use super::disk::DiskUse;
use super::{ErrorKind, Fault};
use crate::address::Advertisements;
use crate::lock;
use crate::spec::Spec;
use crate::text::printable;

const LOG_WINDOW: Duration = Duration::from_secs(60);
/// How many different notices one plugin can cause.
const MAX_NOTICES: usize = 32;

pub(crate) struct Context {
    pub spec: Spec,
    /// A rehearsal runs a plugin only up to its first effect on the world, to try its options.
    pub is_rehearsal: bool,
    pub disk: Mutex<DiskUse>,
    pub advertisements: Mutex<Advertisements>,
    /// Name look-ups that have not returned.
    pub lookups: AtomicUsize,
    /// The start and the deadline of the running call.
    call: Mutex<(Instant, Instant)>,
    /// The start of the log window, and the lines offered in it.
    log: Mutex<(Instant, u64)>,
    notices: Mutex<HashSet<String>>,
}

/// The trap that ends a rehearsal which went well.
#[derive(Debug)]
pub(crate) struct Rehearsed;

impl std::fmt::Display for Rehearsed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the rehearsal is over")
    }
}

impl std::error::Error for Rehearsed {}

impl Context {
    pub fn new(spec: Spec, is_rehearsal: bool) -> Self {
        let now = Instant::now();
        Self {
            spec,
            is_rehearsal,
            disk: Mutex::default(),
            advertisements: Mutex::default(),
            lookups: AtomicUsize::new(0),
            call: Mutex::new((now, now)),
            log: Mutex::new((now, 0)),
            notices: Mutex::default(),
        }
    }

    pub fn begin_call(&self, not_after: Option<Instant>) {
        let now = Instant::now();
        let deadline = now + self.spec.limits.call;
        *lock(&self.call) = (now, not_after.map_or(deadline, |limit| limit.min(deadline)));
    }

    pub fn deadline(&self) -> Instant {
        lock(&self.call).1
    }

    pub fn check_deadline(&self) -> wasmtime::Result<()> {
        let (start, deadline) = *lock(&self.call);
        if Instant::now() < deadline {
            return Ok(());
        }
        let Spec { name, limits, .. } = &self.spec;
        if deadline < start + limits.call {
            wasmtime::bail!("it was still running when the agent could wait no longer");
        }
        wasmtime::bail!("it passed its deadline of {:?} (plugins.{name}.limits.call)", limits.call)
    }

    /// When an import must stop waiting, so that the guest has time left to handle that.
    pub fn patience(&self) -> Instant {
        let (start, deadline) = *lock(&self.call);
        start + deadline.saturating_duration_since(start) * 9 / 10
    }

    pub fn wait_until(&self, timeout_millis: u32) -> Instant {
        self.patience().min(Instant::now() + Duration::from_millis(timeout_millis.into()))
    }

    pub fn before_effect(&self) -> Result<(), Fault> {
        if self.is_rehearsal { Err(Fault::Trap(Rehearsed.into())) } else { Ok(()) }
    }

    /// Takes a place for a name look-up, which the system gives no way to cancel.
    pub fn begin_lookup(&self) -> bool {
        const MAX_LOOKUPS: usize = 4;
        let take = |count| (count < MAX_LOOKUPS).then_some(count + 1);
        self.lookups.fetch_update(Ordering::AcqRel, Ordering::Acquire, take).is_ok()
    }

    pub fn log(&self, level: Level, message: &str) {
        if self.is_rehearsal || !log::log_enabled!(level) {
            return;
        }
        let Spec { name, limits, .. } = &self.spec;
        let allowed = u64::from(limits.log_lines);
        let (start, offered) = &mut *lock(&self.log);
        if start.elapsed() >= LOG_WINDOW {
            if *offered > allowed {
                log::warn!("plugin {name}: {} log lines were dropped", *offered - allowed);
            }
            (*start, *offered) = (Instant::now(), 0);
        }
        *offered += 1;
        if *offered <= allowed {
            log::log!(level, "plugin {name}: {}", printable(message));
        } else if *offered == allowed + 1 {
            log::warn!(
                "plugin {name} logs more than {allowed} lines a minute (plugins.{name}.limits.logLines); \
                 the rest are dropped"
            );
        }
    }

    /// Tells the operator something about this plugin, once.
    pub fn notice(&self, level: Level, message: &str) {
        let message = printable(message);
        let mut notices = lock(&self.notices);
        if !self.is_rehearsal && notices.len() < MAX_NOTICES && notices.insert(message.clone()) {
            log::log!(level, "plugin {} {message}", self.spec.name);
        }
    }

    /// Refuses an attempt, which completes "may not ...", that the grant `key: value` would allow.
    pub fn deny(&self, attempt: &str, key: &str, value: &str) -> Fault {
        let advice = self.spec.advice(key, value);
        self.refuse(ErrorKind::Denied, &format!("may not {attempt}"), &format!("; {advice}"))
    }

    pub fn over_quota(&self, attempt: &str, limit: &str, value: &str) -> Fault {
        let reason = format!(": plugins.{}.limits.{limit} is {value}", self.spec.name);
        self.refuse(ErrorKind::OverQuota, &format!("may not {attempt}"), &reason)
    }

    pub fn refuse(&self, kind: ErrorKind, refusal: &str, detail: &str) -> Fault {
        self.notice(Level::Warn, &format!("{refusal}{detail}"));
        // A rehearsal logs nothing, so its error has to say it all.
        Fault::new(kind, format!("it {refusal}{}", if self.is_rehearsal { detail } else { "" }))
    }
}
