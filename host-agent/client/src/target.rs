//! The process that we attach to, as `/proc` shows it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use procfs::process::{MMapPath, Process};
use rustix::process::{Gid, Uid, geteuid};
use rustix::thread::{set_thread_res_gid, set_thread_res_uid};
use rustix::time::{ClockId, clock_gettime};

pub struct Target {
    /// Holds `/proc/PID` open, so it never comes to mean a later process with the same pid.
    pub process: Process,
    pub pid: i32,
    /// The pid that it has in its own namespace.
    pub own_pid: u32,
    pub uid: u32,
    gid: u32,
}

impl Target {
    pub fn new(pid: i32) -> Result<Self> {
        let missing = || format!("there is no process {pid}; `sandweft ps` lists the JVMs");
        let process = Process::new(pid).ok().with_context(missing)?;
        let status = process.status().ok().with_context(missing)?;
        ensure!(status.tgid == pid, "{pid} is a thread; name its process, {}", status.tgid);
        let own_pid = status.nspid.and_then(|pids| pids.last().copied()).unwrap_or(pid) as u32;
        Ok(Self { process, pid, own_pid, uid: status.euid, gid: status.egid })
    }

    pub fn check_access(&self) -> Result<()> {
        let (pid, uid, us) = (self.pid, self.uid, geteuid());
        ensure!(
            us.is_root() || us.as_raw() == uid,
            "process {pid} belongs to user {uid}, and you are user {}; run this as that user or as root",
            us.as_raw()
        );
        Ok(())
    }

    /// Fails if it has exited or cannot answer.
    pub fn check_running(&self) -> Result<()> {
        let pid = self.pid;
        match self.process.stat().map(|stat| stat.state) {
            Ok('T' | 't') => bail!("process {pid} is suspended; resume it with `kill -CONT {pid}`"),
            Ok('Z' | 'X') | Err(_) => bail!("process {pid} has exited"),
            Ok(_) => Ok(()),
        }
    }

    pub fn age(&self) -> Duration {
        let ticks = self.process.stat().map_or(0, |stat| stat.starttime);
        let now = Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default();
        now.saturating_sub(Duration::from_millis(ticks * 1000 / procfs::ticks_per_second()))
    }

    /// The files that it has mapped, by the paths that it knows them under.
    pub fn mapped_files(&self) -> Result<Vec<PathBuf>> {
        let maps = self.process.maps().with_context(|| self.hidden())?;
        let paths = maps.into_iter().filter_map(|map| match map.pathname {
            MMapPath::Path(path) => Some(path),
            _ => None,
        });
        let mut paths: Vec<_> = paths.collect();
        paths.dedup();
        Ok(paths)
    }

    pub fn hidden(&self) -> String {
        format!("cannot look into process {}; run this as root, with CAP_SYS_PTRACE in a container", self.pid)
    }

    pub fn root(&self) -> PathBuf {
        format!("/proc/{}/root", self.pid).into()
    }

    /// Whether an absolute path means the same file to it as to us.
    pub fn sees(&self, path: &Path) -> bool {
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let theirs = self.root().join(path.strip_prefix("/").unwrap_or(path));
        identity(path).is_some_and(|ours| Some(ours) == identity(&theirs))
    }

    /// Runs `body` with the process's user and group if we are root. JDK 8 admits nobody else, a user
    /// namespace does not know our root, and what we write in its folders is then no more than it could.
    pub fn as_owner<T: Send>(&self, body: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if !geteuid().is_root() {
            return body();
        }
        // To the kernel ids belong to a thread, so a short-lived one changes them and the rest keep theirs.
        let changed = || {
            set_thread_res_gid(None, Gid::from_raw(self.gid), None)
                .and_then(|()| set_thread_res_uid(None, Uid::from_raw(self.uid), None))
                .with_context(|| format!("cannot become user {}", self.uid))?;
            body()
        };
        std::thread::scope(|scope| scope.spawn(changed).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Whether the file's name starts with `prefix`. The kernel adds " (deleted)" to one that was replaced.
pub fn is_named(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
}
