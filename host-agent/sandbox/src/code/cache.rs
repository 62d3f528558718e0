//! Compiled third-party plugins, kept in a directory that only this user can write.

#![allow(unsafe_code)]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use wasmtime::Engine;
use wasmtime::component::Component;

const EXTENSION: &str = ".cwasm";
/// Past this, the oldest entries are removed.
const MAX_BYTES: u64 = 1 << 30;

pub(crate) fn location() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("SANDWEFT_CACHE_DIR").or_else(|| {
        let base = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
        Some(base.join("sandweft/plugins"))
    })
}

/// The place in the cache of one component, as compiled by this engine.
pub(crate) struct Entry {
    directory: Dir,
    name: String,
    pub path: PathBuf,
}

impl Entry {
    pub fn open(engine: &Engine, sha256: &str, create: bool) -> Result<Self> {
        let location = location().context("there is no home directory; set SANDWEFT_CACHE_DIR")?;
        let open = || {
            if create {
                std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&location)?;
            }
            let directory = Dir::open_ambient_dir(&location, cap_std::ambient_authority())?;
            ensure_private(&directory.dir_metadata()?)?;
            anyhow::Ok(directory)
        };
        let directory = open().with_context(|| {
            format!("cannot use the cache {} (SANDWEFT_CACHE_DIR names another)", location.display())
        })?;
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let name = format!("{sha256}-{:016x}{EXTENSION}", settings.finish());
        Ok(Self { directory, path: location.join(&name), name })
    }

    pub fn load(&self, engine: &Engine) -> Result<Option<Component>> {
        let mut file = match self.directory.open(&self.name) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        ensure_private(&file.metadata()?)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let (code, checksum) = bytes.split_last_chunk().context("it is damaged")?;
        ensure!(crc32fast::hash(code).to_le_bytes() == *checksum, "it is damaged");
        // SAFETY: only this user can have written the file, `store` alone does, and it is intact.
        Ok(Some(unsafe { Component::deserialize(engine, code) }?))
    }

    pub fn store(&self, component: &Component) -> Result<()> {
        let code = component.serialize()?;
        self.make_room(code.len() as u64)?;
        let draft = format!("draft-{:x}{EXTENSION}", fastrand::u64(..));
        let mut file =
            self.directory.open_with(&draft, OpenOptions::new().write(true).create_new(true).mode(0o600))?;
        let stored = file
            .write_all(&code)
            .and_then(|()| file.write_all(&crc32fast::hash(&code).to_le_bytes()))
            .and_then(|()| self.directory.rename(&draft, &self.directory, &self.name));
        if stored.is_err() {
            let _ = self.directory.remove_file(&draft);
        }
        Ok(stored?)
    }

    fn make_room(&self, needed: u64) -> Result<()> {
        let mut entries: Vec<_> = self
            .directory
            .entries()?
            .filter_map(|entry| {
                let entry = entry.ok()?;
                let name = entry.file_name().into_string().ok().filter(|name| name.ends_with(EXTENSION))?;
                let metadata = entry.metadata().ok()?;
                Some((metadata.mtime(), metadata.len(), name))
            })
            .collect();
        entries.sort();
        let mut total = needed;
        for (_, size, name) in entries.into_iter().rev() {
            total += size;
            if total > MAX_BYTES {
                // Another process may be doing the same.
                let _ = self.directory.remove_file(name);
            }
        }
        Ok(())
    }
}

fn ensure_private(metadata: &Metadata) -> Result<()> {
    ensure!(metadata.uid() == rustix::process::geteuid().as_raw(), "it belongs to another user");
    ensure!(metadata.mode() & 0o022 == 0, "other users can write to it");
    Ok(())
}
