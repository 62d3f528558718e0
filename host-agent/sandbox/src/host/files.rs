//! Files in granted directories.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use rustix::fs::{Access, OFlags};
use wasmtime::component::Resource;

use super::disk::{ENTRY_BYTES, spare_the_volume};
use super::imports::files;
use super::{ErrorKind, Fault, Host};
use crate::code::manifest::RANDOM;
use crate::{lock, text};

const MAX_READ_BYTES: u32 = 16 << 20;
const MAX_NAMES: usize = 100_000;

/// It holds no descriptor: each use opens the path, so a directory that was removed is made again.
pub struct Directory {
    granted: String,
    path: PathBuf,
    is_writable: bool,
}

pub struct Guard(Option<File>);

impl Directory {
    fn open(&self) -> io::Result<Dir> {
        let open = || Dir::open_ambient_dir(&self.path, cap_std::ambient_authority());
        match open() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.is_writable => {
                // One that nobody named lies in the shared temporary directory.
                let mode = if self.granted.contains(RANDOM.as_str()) { 0o700 } else { 0o777 };
                std::fs::DirBuilder::new().recursive(true).mode(mode).create(&self.path)?;
                open()
            }
            opened => opened,
        }
    }

    /// Foresees whether `open` and writing would work, without making anything.
    fn foresee(&self) -> io::Result<()> {
        let path = std::path::absolute(&self.path)?;
        let nearest = path.ancestors().find(|path| !self.is_writable || path.exists()).unwrap_or(&path);
        Dir::open_ambient_dir(nearest, cap_std::ambient_authority())?;
        Ok(rustix::fs::access(nearest, if self.is_writable { Access::WRITE_OK } else { Access::READ_OK })?)
    }
}

/// Opens a regular file only: a FIFO or a device could block for ever.
fn open_file(directory: &Dir, path: &str, options: &mut OpenOptions) -> io::Result<File> {
    let file = directory.open_with(path, options.custom_flags(OFlags::NONBLOCK.bits() as i32))?.into_std();
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
}

fn take_lock(file: &File, until: Instant) -> io::Result<()> {
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() >= until => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another process holds the lock"));
            }
            Err(TryLockError::WouldBlock) => {
                std::thread::sleep(Duration::from_micros(fastrand::u64(200..2000)));
            }
            // Some network file systems have no locks; writing without one beats not writing.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(()),
        }
    }
}

fn append(directory: &Dir, path: &str, data: &[u8], until: Instant) -> io::Result<u64> {
    let mut file = open_file(directory, path, OpenOptions::new().append(true).create(true))?;
    spare_the_volume(&file, data.len() as u64)?;
    take_lock(&file, until)?;
    let before = file.metadata()?.len();
    let written = file.write_all(data).inspect_err(|_| _ = file.set_len(before));
    // Closing is not enough: a child that the application is forking shares the descriptor.
    let _ = file.unlock();
    written.map(|()| before + data.len() as u64)
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(file) = &self.0 {
            let _ = file.unlock();
        }
    }
}

impl Host {
    pub fn release_locks(&mut self) {
        for guard in self.table.iter_mut().filter_map(|entry| entry.downcast_mut::<Guard>()) {
            *guard = Guard(None);
        }
    }

    fn in_directory<T>(
        &self,
        this: &Resource<Directory>,
        (verb, path): (&str, &str),
        action: impl FnOnce(&Dir) -> io::Result<T>,
    ) -> Result<T, Fault> {
        let directory = self.table.get(this)?;
        directory.open().and_then(|opened| action(&opened)).map_err(|error| {
            let attempt = format!("{verb} {}", Path::new(&directory.granted).join(path).display());
            // This is how cap-std, rather than the system, refuses.
            if error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none() {
                let reason = format!(": that leads outside its granted directory {}", directory.granted);
                self.context.refuse(ErrorKind::Denied, &format!("may not {attempt}"), &reason)
            } else {
                Fault::io(&attempt, &error)
            }
        })
    }

    fn ensure_writable(&self, this: &Resource<Directory>) -> Result<(), Fault> {
        match self.table.get(this)? {
            Directory { is_writable: true, .. } => Ok(()),
            Directory { granted, .. } => {
                Err(self.context.deny(&format!("write in {granted}"), "write", &format!("[{granted:?}]")))
            }
        }
    }
}

impl files::Host for Host {}

impl files::HostDirectory for Host {
    fn open(&mut self, granted: String) -> Result<Resource<Directory>, Fault> {
        let context = &self.context;
        let grants = &context.spec.grants;
        let attempt = format!("open the directory {granted}");
        let mut all = grants.write.iter().chain(&grants.read);
        let Some(grant) = all.find(|grant| Path::new(&grant.text) == Path::new(&granted)) else {
            return Err(context.deny(&attempt, "write", &format!("[{granted:?}]")));
        };
        let directory =
            Directory { path: grant.path.clone(), granted, is_writable: grants.write.contains(grant) };
        let opened = if context.is_rehearsal { directory.foresee() } else { directory.open().map(drop) };
        opened.map_err(|error| Fault::io(&attempt, &error))?;
        context.before_effect()?;
        Ok(self.table.push(directory)?)
    }

    fn append(&mut self, this: Resource<Directory>, path: String, data: Vec<u8>) -> Result<u64, Fault> {
        self.ensure_writable(&this)?;
        let context = &self.context;
        // The estimate errs high, since any append may make a file; a walk then corrects it.
        if !lock(&context.disk).reserve(&context.spec, ENTRY_BYTES.max(data.len() as u64)) {
            let limit = text::size(context.spec.limits.disk.unwrap_or_default());
            return Err(context.over_quota("use more disk space", "disk", &limit));
        }
        self.in_directory(&this, ("write", &path), |directory| {
            append(directory, &path, &data, context.patience())
        })
    }

    fn read(
        &mut self,
        this: Resource<Directory>,
        path: String,
        offset: u64,
        limit: u32,
    ) -> Result<Vec<u8>, Fault> {
        self.in_directory(&this, ("read", &path), |directory| {
            let mut file = open_file(directory, &path, OpenOptions::new().read(true))?;
            file.seek(SeekFrom::Start(offset))?;
            let mut data = Vec::new();
            file.take(limit.min(MAX_READ_BYTES).into()).read_to_end(&mut data)?;
            Ok(data)
        })
    }

    fn size(&mut self, this: Resource<Directory>, path: String) -> Result<u64, Fault> {
        self.in_directory(&this, ("measure", &path), |directory| Ok(directory.metadata(&path)?.len()))
    }

    fn rename(&mut self, this: Resource<Directory>, source: String, target: String) -> Result<(), Fault> {
        self.ensure_writable(&this)?;
        self.in_directory(&this, (&format!("rename {source} to"), &target), |directory| {
            directory.rename(&source, directory, &target)
        })
    }

    fn remove(&mut self, this: Resource<Directory>, path: String) -> Result<(), Fault> {
        self.ensure_writable(&this)?;
        self.in_directory(&this, ("remove", &path), |directory| directory.remove_file(&path))
    }

    fn names(&mut self, this: Resource<Directory>) -> Result<Vec<String>, Fault> {
        self.in_directory(&this, ("list", ""), |directory| {
            let mut names = Vec::new();
            for entry in directory.entries()? {
                if names.len() == MAX_NAMES {
                    return Err(io::Error::other(format!("it has more than {MAX_NAMES} entries")));
                }
                names.extend(entry?.file_name().into_string());
            }
            names.sort();
            Ok(names)
        })
    }

    fn lock(&mut self, this: Resource<Directory>) -> Result<Resource<Guard>, Fault> {
        self.ensure_writable(&this)?;
        let file = self.in_directory(&this, ("lock", ""), |directory| {
            let file = directory.open(".")?.into_std();
            take_lock(&file, self.context.patience())?;
            Ok(file)
        })?;
        Ok(self.table.push(Guard(Some(file)))?)
    }

    fn drop(&mut self, this: Resource<Directory>) -> wasmtime::Result<()> {
        self.table.delete(this)?;
        Ok(())
    }
}

impl files::HostGuard for Host {
    fn drop(&mut self, this: Resource<Guard>) -> wasmtime::Result<()> {
        self.table.delete(this)?;
        Ok(())
    }
}
