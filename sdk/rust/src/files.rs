//! Files, under the `read` and `write` grants.

use std::io;

use crate::sys::{self, io_error};

/// A granted directory. Paths are relative to it, and none leads out of it.
pub struct Directory(sys::files::Directory);

/// Holds a directory's lock until it is dropped or the host's call returns.
pub struct Lock {
    _guard: sys::files::Guard,
}

impl Directory {
    /// Opens a directory by the very text of its grant. One granted for writing is made if missing.
    pub fn open(granted: &str) -> io::Result<Self> {
        sys::files::Directory::open(granted).map(Self).map_err(io_error)
    }

    /// Adds `data` to a file, whole or not at all, and returns the file's new size.
    pub fn append(&self, path: &str, data: impl AsRef<[u8]>) -> io::Result<u64> {
        self.0.append(path, data.as_ref()).map_err(io_error)
    }

    /// Up to `limit` bytes from `offset`, and at most 16 MiB; none at the end of the file.
    pub fn read(&self, path: &str, offset: u64, limit: u32) -> io::Result<Vec<u8>> {
        self.0.read(path, offset, limit).map_err(io_error)
    }

    /// A file's size in bytes.
    pub fn size(&self, path: &str) -> io::Result<u64> {
        self.0.size(path).map_err(io_error)
    }

    /// Renames a file, replacing `target` if it exists.
    pub fn rename(&self, source: &str, target: &str) -> io::Result<()> {
        self.0.rename(source, target).map_err(io_error)
    }

    /// Deletes a file.
    pub fn remove(&self, path: &str) -> io::Result<()> {
        self.0.remove(path).map_err(io_error)
    }

    /// The names in this directory, sorted.
    pub fn names(&self) -> io::Result<Vec<String>> {
        self.0.names().map_err(io_error)
    }

    /// Waits for this directory's advisory lock, which other plugins and processes share.
    pub fn lock(&self) -> io::Result<Lock> {
        Ok(Lock { _guard: self.0.lock().map_err(io_error)? })
    }
}
