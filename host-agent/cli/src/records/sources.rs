//! Finds the files that hold records.

use std::collections::HashSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use sandweft_model::record::RecordKind;
use walkdir::WalkDir;

/// The path that stands for standard input.
const STDIN: &str = "-";

pub struct Source {
    path: PathBuf,
    /// The type of all its records, if its name tells.
    pub(super) kind: Option<RecordKind>,
}

impl Source {
    fn new(path: PathBuf) -> Self {
        Self { kind: kind_by_name(&path), path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(if self.path == Path::new(STDIN) {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(&self.path)?)
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path == Path::new(STDIN) { f.write_str("stdin") } else { self.path.display().fmt(f) }
    }
}

/// The files to read for these files and folders, each once.
///
/// A folder is searched, subfolders included, for the file reporter's files. Only if it has none are its other
/// files read, as console logs: a JVM with both reporters would otherwise count twice.
pub fn find(paths: &[PathBuf]) -> anyhow::Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in paths {
        if path.is_dir() {
            sources.extend(in_folder(WalkDir::new(path))?);
        } else {
            sources.push(Source::new(path.clone()));
        }
    }
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for source in sources {
        let identity = if source.path == Path::new(STDIN) {
            None
        } else {
            let file = fs::metadata(&source.path).with_context(|| format!("cannot read {source}"))?;
            Some((file.dev(), file.ino()))
        };
        if seen.insert(identity) {
            distinct.push(source);
        }
    }
    Ok(distinct)
}

/// The file reporter's own files in its `outputDir`, whatever else is there or below it.
pub fn written_to(folder: &Path) -> anyhow::Result<Vec<Source>> {
    let mut sources =
        if folder.is_dir() { in_folder(WalkDir::new(folder).max_depth(1))? } else { Vec::new() };
    sources.retain(|source| source.kind.is_some());
    Ok(sources)
}

fn in_folder(walk: WalkDir) -> anyhow::Result<Vec<Source>> {
    let mut sources = Vec::new();
    for entry in walk.sort_by_file_name() {
        let path = entry.map_err(|error| anyhow::anyhow!("{error}"))?.into_path();
        // `gzip --keep` leaves the same records twice.
        let is_copy =
            path.extension().is_some_and(|extension| extension == "gz") && path.with_extension("").is_file();
        if path.is_file() && !is_copy {
            sources.push(Source::new(path));
        }
    }
    if sources.iter().any(|source| source.kind.is_some()) {
        sources.retain(|source| source.kind.is_some());
    }
    Ok(sources)
}

/// `IO.json`, and its rolled and compressed forms: `IO.json.2`, `IO.json-20270102.gz`.
fn kind_by_name(path: &Path) -> Option<RecordKind> {
    let name = path.file_name()?.to_str()?;
    let (kind, suffix) = name.strip_suffix(".gz").unwrap_or(name).split_once(".json")?;
    let is_rolled = suffix.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | '-' | '_'));
    RecordKind::from_name(kind).filter(|_| is_rolled)
}
