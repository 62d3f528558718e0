//! Decides whether a command may run, records it and starts it. Every way in ends here.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use sandweft_model::control::{Command, Reply, Status};

use crate::Audit;
use crate::access::{Access, Caller, unguessable};
use crate::session::{Format, Session};
use crate::slots::Slots;

/// Each kind of token has its own share, so that those who may only look cannot crowd out the others.
const MAX_SESSIONS: usize = 32;
const MAX_JOBS: usize = 24;
const MAX_READ_ONLY_JOBS: usize = 8;
const MAX_READER_IDLE: Duration = Duration::from_secs(300);
const SWEEP_INTERVAL: Duration = Duration::from_millis(250);

/// Where commands run.
pub trait Jvm: Send + Sync {
    fn start(&self, command: Command) -> anyhow::Result<Running>;

    /// A reply as lines for people, with no other control characters.
    fn render(&self, reply: &Reply) -> String;
}

pub struct Running {
    /// The last is a [`Reply::Status`]. Dropping them ends the command.
    pub replies: Box<dyn Iterator<Item = Reply>>,
    /// Asks the command to end. Its last replies still arrive.
    pub interrupt: Box<dyn Fn() + Send>,
}

/// Why a request came to nothing.
#[derive(Debug)]
pub(crate) enum Denial {
    Mistake(String),
    Forbidden(String),
    Busy(String),
}

impl Denial {
    pub fn message(&self) -> &str {
        let (Self::Mistake(message) | Self::Forbidden(message) | Self::Busy(message)) = self;
        message
    }
}

enum Work {
    Run(Box<Command>),
    Help(String),
}

pub struct Service {
    jvm: Arc<dyn Jvm>,
    pub(crate) description: String,
    pub(crate) session_timeout: Duration,
    audit: Audit,
    sessions: Mutex<HashMap<String, Arc<Session>>>,
    jobs: Slots,
    read_only_jobs: Slots,
    next_job: AtomicU64,
}

impl Service {
    pub fn start(
        jvm: Arc<dyn Jvm>,
        description: String,
        session_timeout: Duration,
        audit: Audit,
    ) -> Arc<Self> {
        let service = Arc::new(Self {
            jvm,
            description,
            session_timeout,
            audit,
            sessions: Mutex::default(),
            jobs: Slots::new(MAX_JOBS),
            read_only_jobs: Slots::new(MAX_READ_ONLY_JOBS),
            next_job: AtomicU64::new(1),
        });
        let weak = Arc::downgrade(&service);
        thread::spawn(move || Self::sweep(&weak));
        service
    }

    fn sweep(service: &Weak<Self>) {
        while let Some(service) = service.upgrade() {
            let limit = service.session_timeout.min(MAX_READER_IDLE);
            service.sessions.lock().retain(|_, session| session.outlives(service.session_timeout, limit));
            thread::sleep(SWEEP_INTERVAL);
        }
    }

    /// Gives the ids of the session and of its first reader.
    pub(crate) fn open_session(&self, access: Access, format: Format) -> Result<(String, String), Denial> {
        let mut sessions = self.sessions.lock();
        if sessions.values().filter(|session| session.access == access).count() >= MAX_SESSIONS {
            return Err(Denial::Busy(format!("{MAX_SESSIONS} sessions are open; close one")));
        }
        let (id, (session, reader)) = (unguessable(), Session::open(access, format));
        sessions.insert(id.clone(), session);
        Ok((id, reader))
    }

    /// A session is known only to its own kind of token, since its readers see all of its results.
    pub(crate) fn session(&self, id: &str, access: Access) -> Result<Arc<Session>, Denial> {
        let session = self.sessions.lock().get(id).filter(|session| session.access == access).cloned();
        let missing =
            || Denial::Mistake("there is no such session; it was closed, or idle for too long".into());
        session.inspect(|session| session.touch()).ok_or_else(missing)
    }

    pub(crate) fn close_session(&self, id: &str) {
        let session = self.sessions.lock().remove(id);
        session.iter().for_each(|session| session.close());
    }

    /// Starts a command whose results go to the session, and gives its job id.
    pub(crate) fn run(&self, session: &Arc<Session>, caller: &Caller, text: &str) -> Result<u64, Denial> {
        let id = self.next_job.fetch_add(1, Ordering::Relaxed);
        let slots = if caller.access == Access::Full { &self.jobs } else { &self.read_only_jobs };
        let admitted = authorise(caller.access, text).and_then(|work| {
            let slot =
                slots.take().ok_or_else(|| Denial::Busy("too many commands are running; end one".into()))?;
            Ok((work, slot, session.begin(id)?))
        });
        self.audit.record(caller, text, admitted.as_ref().err().map(Denial::message));
        let ((work, slot, job), jvm) = (admitted?, self.jvm.clone());
        let spawned = thread::Builder::new().spawn(move || {
            let started = match work {
                Work::Help(message) => {
                    job.deliver(&Reply::Notice { message }, &*jvm);
                    Err(Status::SUCCESS)
                }
                Work::Run(command) => {
                    jvm.start(*command).map_err(|error| Status::failure(format!("{error:#}")))
                }
            };
            let status = started.map_or_else(|status| status, |running| job.follow(running, &*jvm));
            // The client may send its next command as soon as it has the status.
            drop(slot);
            job.deliver(&Reply::Status(status), &*jvm);
        });
        spawned.map(|_| id).map_err(|error| Denial::Busy(format!("cannot start a thread: {error}")))
    }
}

fn authorise(access: Access, text: &str) -> Result<Work, Denial> {
    let parsed = match access {
        Access::Full => Command::parse(text),
        Access::ReadOnly => Command::parse_without_reading_files(text),
    };
    match parsed {
        Ok(Command::Profiler(profiler)) if profiler.output.is_some() => {
            Err(Denial::Mistake("a profile is sent to you, not saved on the server; leave out -o".into()))
        }
        Ok(command) if access == Access::Full || command.is_read_only() => Ok(Work::Run(command.into())),
        Ok(command) => Err(Denial::Forbidden(format!(
            "this use of `{}` needs the full token; yours is read-only",
            command.summary()
        ))),
        Err(help) if !help.use_stderr() => Ok(Work::Help(help.to_string().trim_end().into())),
        Err(mistake) => {
            Err(Denial::Mistake(mistake.to_string().trim_start_matches("error: ").trim_end().into()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_only_token_may_only_look() {
        for text in ["thread -n 3", "dashboard", "memory", "profiler", "sc -d a.B", "help watch"] {
            assert!(authorise(Access::ReadOnly, text).is_ok(), "{text}");
        }
        let changing =
            ["ognl 1", "watch a.B c", "sc -f a.B", "sysenv", "heapdump", "dump a.B", "kill 1", "stop"];
        // However it is spelt, a missing file is not even looked for.
        for text in changing.into_iter().chain(["retransform missing", "'a/retransform.b' missing"]) {
            assert!(matches!(authorise(Access::ReadOnly, text), Err(Denial::Forbidden(_))), "{text}");
        }
        let flood = format!("profiler{}", " -I a.*".repeat(100));
        let costly = ["thread -n 9 --lockedSynchronizers", "sm * -n 101", "sc -d * -n 101", &flood];
        for text in ["profiler -k alloc -i 1kb", "profiler -k lock"].into_iter().chain(costly) {
            assert!(matches!(authorise(Access::ReadOnly, text), Err(Denial::Forbidden(_))), "{text}");
            assert!(authorise(Access::Full, text).is_ok(), "{text}");
        }
        assert!(matches!(authorise(Access::ReadOnly, "profiler -o a"), Err(Denial::Mistake(_))));
        assert!(matches!(authorise(Access::Full, "retransform missing"), Err(Denial::Mistake(_))));
    }
}
