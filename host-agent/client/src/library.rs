//! Gets the agent's library into a JVM that may not see our files, or may not read them.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Cursor, Read, Seek};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::OFlags;
use sandweft_model::control::OPEN_CONTROL;

use crate::folder::Folder;
use crate::hotspot::Listener;
use crate::target::{Target, is_named};

const WRITABLE_BY_OTHERS: u32 = 0o022;
const STICKY: u32 = 0o1000;

/// Loads the agent, which opens its control socket.
pub fn load(target: &Target, listener: &Listener, library: &Path) -> Result<()> {
    let pid = target.pid;
    let mut obstacles = Vec::new();
    let mut try_loading = |path: &Path, placed: Result<PathBuf>| {
        let outcome = match placed {
            Ok(file) => listener.load(&file, OPEN_CONTROL)?,
            Err(error) => Err(format!("{error:#}")),
        };
        let Err(obstacle) = outcome else { return Ok(true) };
        ensure!(
            !obstacle.contains("EnableDynamicAgentLoading"),
            "JVM {pid} refuses to load agents while it runs; restart it with -XX:+EnableDynamicAgentLoading"
        );
        obstacles.push(format!("{}: {obstacle}", path.display()));
        Ok(false)
    };

    let ours = fs::canonicalize(library).ok().filter(|library| target.sees(library));
    // A copy that is loaded already costs no more memory, and the JVM does not warn of it again.
    let loaded = target.mapped_files()?.into_iter().find(|file| is_named(file, "libsandweft"));
    for path in loaded.into_iter().chain(ours) {
        if try_loading(&path, Ok(path.clone()))? {
            return Ok(());
        }
    }
    let library = File::open(library).with_context(|| format!("cannot read {}", library.display()))?;
    let build = library.metadata()?;
    for place in places(target) {
        if try_loading(&place, copy_under(target, &place, &library, &build))? {
            return Ok(());
        }
    }
    bail!(
        "JVM {pid} could load the agent from nowhere; give it a writable folder that allows execution ({})",
        obstacles.join("; ")
    )
}

/// Gives the path of a file that holds `library`, which this program carries inside it.
pub fn unpack(library: &[u8]) -> Result<PathBuf> {
    let us = Target::new(rustix::process::getpid().as_raw_pid())?;
    let build = fs::metadata("/proc/self/exe")?;
    let mut obstacles = Vec::new();
    for place in places(&us) {
        match copy_under(&us, &place, Cursor::new(library), &build) {
            Ok(file) => return Ok(file),
            Err(obstacle) => obstacles.push(format!("{}: {obstacle:#}", place.display())),
        }
    }
    bail!(
        "the agent could be unpacked nowhere; run this in a writable folder that allows execution ({})",
        obstacles.join("; ")
    )
}

fn places(target: &Target) -> Vec<PathBuf> {
    let mut places: Vec<_> =
        ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from).into_iter().chain(target.process.cwd()).collect();
    // There another user could swap our folder for their own, between its check and the load.
    let lets_others_rename = |place: &PathBuf| {
        let access = Folder::open(target, place).and_then(|folder| fs::metadata(folder.join(".")));
        access.is_ok_and(|access| access.mode() & WRITABLE_BY_OTHERS != 0 && access.mode() & STICKY == 0)
    };
    places.sort_by_cached_key(lets_others_rename);
    places
}

/// One copy is kept for each user and build, as the jar does. Gives its path as the JVM sees it.
fn copy_under(
    target: &Target,
    place: &Path,
    mut library: impl Read + Seek + Send,
    build: &Metadata,
) -> Result<PathBuf> {
    let parent = Folder::open(target, place)?;
    ensure!(!parent.forbids_execution(), "it is mounted noexec");
    let folder_name = format!(".sandweft-{}", target.uid);
    let name = format!("libsandweft-{:x}-{:x}.so", build.mtime(), build.len());
    target.as_owner(|| {
        match DirBuilder::new().mode(0o700).create(parent.join(&folder_name)) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error.into()),
            _ => {}
        }
        let folder = parent.subfolder(folder_name.as_ref())?;
        // Whoever can write to it chooses the code that the JVM runs.
        let access = fs::metadata(folder.join("."))?;
        let is_private = access.uid() == target.uid && access.mode() & WRITABLE_BY_OTHERS == 0;
        ensure!(is_private, "{folder_name} is not private to the JVM's user");
        if !folder.join(&name).exists() {
            // The name appears only once the file is whole.
            let partial = format!("{name}.{}", std::process::id());
            let mut copy = folder.file(&partial, OFlags::CREATE | OFlags::TRUNC | OFlags::WRONLY)?;
            let copied = library
                .rewind()
                .and_then(|()| io::copy(&mut library, &mut copy))
                .and_then(|_| fs::rename(folder.join(&partial), folder.join(&name)));
            copied.inspect_err(|_| drop(fs::remove_file(folder.join(&partial))))?;
        }
        Ok(place.join(&folder_name).join(&name))
    })
}
