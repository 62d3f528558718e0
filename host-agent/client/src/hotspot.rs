//! HotSpot's attach protocol, version 1, which every release speaks.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::OFlags;
use rustix::process::{Pid, Signal, kill_process};

use crate::folder::Folder;
use crate::readiness;
use crate::target::Target;

/// For a JVM to finish starting, to open its socket, and to answer: each gets this long.
const PATIENCE: Duration = Duration::from_secs(20);
/// The JVM hangs up on a longer argument without a word.
const MAX_ARGUMENT_BYTES: usize = 1024;
const MAX_REPLY_BYTES: u64 = 16 << 10;

pub struct Listener<'a> {
    target: &'a Target,
    tmp: &'a Folder,
}

impl<'a> Listener<'a> {
    /// Has the JVM start its attach listener, unless that runs already.
    pub fn start(target: &'a Target, tmp: &'a Folder) -> Result<Self> {
        let (listener, pid) = (Self { target, tmp }, target.pid);
        // Some JVMs start it unasked, as with -Xrs.
        let is_up = || target.as_owner(|| Ok(listener.is_up()));
        let found = poll(|| {
            let readiness = readiness::is_ready(target);
            // Asked second: by the time that a JVM has started, a socket that it opens unasked is there.
            if !matches!(readiness, Ok(false)) && is_up()? {
                Ok(Some(true))
            } else {
                Ok(readiness?.then_some(false))
            }
        })?;
        if !found
            .with_context(|| format!("process {pid} has not finished starting a JVM; try again later"))?
        {
            target.as_owner(|| listener.trigger())?;
        }
        Ok(listener)
    }

    fn connect(&self) -> Option<UnixStream> {
        self.tmp.connect(&format!(".java_pid{}", self.target.own_pid), self.target)
    }

    /// It sends a harmless request, since some releases complain of a client that says nothing.
    fn is_up(&self) -> bool {
        self.connect().is_some_and(|stream| exchange(stream, ["printflag", "UsePerfData", "", ""]).is_ok())
    }

    fn trigger(&self) -> Result<()> {
        let (pid, name) = (self.target.pid, format!(".attach_pid{}", self.target.own_pid));
        let marker = self.tmp.file(&name, OFlags::CREATE | OFlags::WRONLY).with_context(|| {
            format!("JVM {pid} needs a writable /tmp for its attach socket; mount one there, such as a tmpfs")
        })?;
        // Clients take turns: a second signal would make the JVM print a thread dump.
        let has_turn = poll(|| Ok(marker.try_lock().ok()))?.is_some();
        ensure!(has_turn, "another client has been attaching to JVM {pid} for {PATIENCE:?}");
        let opened = self.signal_and_wait();
        let _ = fs::remove_file(self.tmp.join(name));
        opened?.with_context(|| {
            format!(
                "JVM {pid} did not open its attach socket in {PATIENCE:?}; it may be stuck in a long pause, or \
                 /tmp/.java_pid{} was deleted, which JDK 8 does not mend",
                self.target.own_pid
            )
        })
    }

    fn signal_and_wait(&self) -> Result<Option<()>> {
        if !self.is_up() {
            self.target.check_running()?;
            let pid = Pid::from_raw(self.target.pid).context("0 is not a pid")?;
            kill_process(pid, Signal::QUIT).context("cannot signal the JVM")?;
        }
        poll(|| self.target.check_running().map(|()| self.is_up().then_some(())))
    }

    /// The inner error is the JVM's own refusal.
    pub fn load(&self, library: &Path, options: &str) -> Result<Result<(), String>> {
        let pid = self.target.pid;
        let Some(library) = library.to_str().filter(|path| path.len() <= MAX_ARGUMENT_BYTES) else {
            return Ok(Err(format!("the path is not UTF-8 of at most {MAX_ARGUMENT_BYTES} bytes")));
        };
        let Some(stream) = self.target.as_owner(|| Ok(self.connect()))? else {
            bail!("JVM {pid} closed its attach socket");
        };
        let reply = exchange(stream, ["load", library, "true", options]);
        Ok(load_outcome(
            &reply.with_context(|| format!("JVM {pid} did not answer; it may be in a long pause"))?,
        ))
    }
}

fn exchange(mut stream: UnixStream, request: [&str; 4]) -> std::io::Result<String> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(format!("1\0{}\0", request.join("\0")).as_bytes())?;
    let mut reply = Vec::new();
    stream.take(MAX_REPLY_BYTES).read_to_end(&mut reply)?;
    Ok(String::from_utf8_lossy(&reply).into_owned())
}

/// From JDK 21 the status is 0 even if loading failed, so only the agent's own 0 means success.
fn load_outcome(reply: &str) -> Result<(), String> {
    let (status, output) = reply.split_once('\n').unwrap_or((reply, ""));
    match (status, output.trim()) {
        ("0", "0" | "return code: 0") => Ok(()),
        (_, "") => Err(format!("the JVM answered `{status}` and gave no reason")),
        (_, reason) => Err(reason.replace('\n', " ")),
    }
}

/// Asks until there is an answer, less and less often; `None` if the time runs out.
fn poll<T>(mut ask: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    let start = Instant::now();
    loop {
        let answer = ask()?;
        if answer.is_some() || start.elapsed() > PATIENCE {
            return Ok(answer);
        }
        std::thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(100)),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::load_outcome;

    #[test]
    fn only_the_agents_own_zero_is_success() {
        assert_eq!(load_outcome("0\n0\n"), Ok(()));
        assert_eq!(load_outcome("0\nreturn code: 0\n"), Ok(()));
        assert_eq!(
            load_outcome("0\nx.so was not loaded.\nno such file\n").unwrap_err(),
            "x.so was not loaded. no such file"
        );
        assert!(load_outcome("-1\n").is_err() && load_outcome("").is_err());
    }
}
