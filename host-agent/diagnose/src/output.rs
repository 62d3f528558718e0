//! Where a command's replies go: to its client, or to a file once it is a background job.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use crate::jobs::{Ended, Job};

/// How soon a waiting command notices that it has been asked to end.
pub const SLICE: Duration = Duration::from_millis(20);
/// A client may be behind a pager for a while. One that reads nothing for this long is dropped.
const READER_PATIENCE: Duration = Duration::from_secs(600);
/// The same, once the command has been asked to end.
const LAST_PATIENCE: Duration = Duration::from_secs(1);

pub enum Output {
    Client(UnixStream),
    File {
        file: File,
        room: u64,
    },
    /// The client has been let go, and the command has nothing more to say.
    Detached,
    /// The client has gone, or was given up on in the middle of a line.
    Nowhere,
}

impl Output {
    /// Appends to a file that only the JVM's user can read, as results hold the application's values.
    pub fn file(path: &Path, room: u64) -> Result<Self> {
        let flags = OFlags::CREATE | OFlags::WRONLY | OFlags::APPEND | OFlags::CLOEXEC;
        // The JVM may be root, and the folder anyone's: a link or a pipe there must lead nowhere.
        let opened =
            rustix::fs::open(path, flags | OFlags::NOFOLLOW | OFlags::NONBLOCK, Mode::RUSR | Mode::WUSR);
        let file = File::from(opened.with_context(|| format!("the JVM cannot write to {}", path.display()))?);
        ensure!(file.metadata()?.is_file(), "{} is not a regular file", path.display());
        Ok(Self::File { file, room })
    }

    pub fn write(&mut self, line: &[u8], job: &Job) -> Result<()> {
        match self {
            Self::Client(stream) => write_patiently(stream, line, job).inspect_err(|_| *self = Self::Nowhere),
            Self::File { file, room } => {
                let full = "the job has written all that it may; --max-file raises the limit";
                *room = room.checked_sub(line.len() as u64).context(full)?;
                file.write_all(line).context("cannot write to the job's file")
            }
            Self::Detached => Ok(()),
            Self::Nowhere => bail!(Ended(None)),
        }
    }

    /// A second way to the client, for another thread.
    pub fn share(&self) -> Result<Self> {
        Ok(if let Self::Client(stream) = self { Self::Client(stream.try_clone()?) } else { Self::Detached })
    }

    /// Makes room for the lines that say how a job ended.
    pub fn allow_last_words(&mut self) {
        if let Self::File { room, .. } = self {
            *room = room.saturating_add(4096);
        }
    }

    /// Sleeps, but fails as soon as the client hangs up or interrupts.
    pub fn sleep(&self, time: Duration) -> Result<(), Ended> {
        match self {
            Self::Client(stream) => {
                let timeout = Timespec::try_from(time).unwrap_or_default();
                // A signal only shortens the sleep.
                if let Ok(1..) = poll(&mut [PollFd::new(stream, PollFlags::RDHUP)], Some(&timeout)) {
                    return Err(Ended(None));
                }
            }
            Self::File { .. } | Self::Detached => std::thread::sleep(time),
            Self::Nowhere => return Err(Ended(None)),
        }
        Ok(())
    }
}

fn write_patiently(mut stream: &UnixStream, mut rest: &[u8], job: &Job) -> Result<()> {
    let mut last_progress = Instant::now();
    while !rest.is_empty() {
        match stream.write(rest) {
            Ok(count) => (rest, last_progress) = (&rest[count..], Instant::now()),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                let patience = if job.check().is_ok() { READER_PATIENCE } else { LAST_PATIENCE };
                ensure!(last_progress.elapsed() < patience, Ended(None));
            }
            Err(_) => bail!(Ended(None)),
        }
    }
    Ok(())
}
