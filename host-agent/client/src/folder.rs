//! A folder of the target's file system, which may be a container's.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use rustix::fs::{self, Mode, OFlags, ResolveFlags, StatVfsMountFlags};
use rustix::io::Errno;

use crate::target::Target;

const FOLDER: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

pub struct Folder(OwnedFd);

impl Folder {
    /// Links on the way are followed as the target would follow them, and so never lead out of its root.
    pub fn open(target: &Target, path: &Path) -> io::Result<Self> {
        let root = fs::open(target.root(), FOLDER, Mode::empty())?;
        match fs::openat2(&root, path, FOLDER, Mode::empty(), ResolveFlags::IN_ROOT) {
            // Linux before 5.6, or a filter that does not know the call: follow no link at all.
            Err(Errno::NOSYS | Errno::PERM) => {
                path.iter().skip(1).try_fold(Self(root), |folder, name| folder.subfolder(name.as_ref()))
            }
            opened => Ok(Self(opened?)),
        }
    }

    pub fn subfolder(&self, name: &Path) -> io::Result<Self> {
        Ok(Self(fs::openat(&self.0, name, FOLDER | OFlags::NOFOLLOW, Mode::empty())?))
    }

    /// A path by which this process reaches an entry.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        Path::new(&format!("/proc/self/fd/{}", self.0.as_raw_fd())).join(name)
    }

    /// Opens an entry without following a link or waiting on a pipe.
    pub fn file(&self, name: impl AsRef<Path>, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(fs::openat(&self.0, name.as_ref(), flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    pub fn forbids_execution(&self) -> bool {
        fs::fstatvfs(self.0.as_fd()).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOEXEC))
    }

    /// Connects to a socket, provided that it is the target that listens. The name alone proves nothing:
    /// anyone can create it, and containers that share a `/tmp` may share a pid.
    pub fn connect(&self, name: &str, target: &Target) -> Option<UnixStream> {
        let stream = UnixStream::connect(self.join(name)).ok()?;
        (getsockopt(&stream, PeerCredentials).ok()?.pid() == target.pid).then_some(stream)
    }
}
