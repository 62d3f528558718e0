//! Notices when `configFile` or a plugin's file has changed, and is no longer being written.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sandweft_model::entry::is_url;
use sandweft_model::{Config, Origin, Problem};

use super::{Loaded, file_problem, source};
use crate::{Sandbox, lock};

/// How long a changed file must stay as it is.
const SETTLING_TIME: Duration = Duration::from_millis(500);
/// A program that keeps an unchanging file open for longer is taken to have finished with it.
const WRITER_PATIENCE: Duration = Duration::from_secs(60);
const FETCH_INTERVAL: Duration = Duration::from_secs(30);

/// A file's identity, size and time of last change; none if it is missing or is no regular file or folder.
type Stamp = Option<(u64, u64, u64, i64, i64)>;
type Stamps = BTreeMap<PathBuf, Stamp>;

fn stamp(path: &Path) -> Stamp {
    let file = std::fs::metadata(path).ok().filter(|file| file.is_file() || file.is_dir())?;
    Some((file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}

/// What a config was made from. Stamps are taken before reading, so that no change slips between.
#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    stamps: Stamps,
    text: Option<String>,
    /// Mistakes in the option string, which no change of a file can mend.
    lasting_problems: Vec<Problem>,
}

impl Snapshot {
    pub(super) fn read(&mut self, location: &str) -> Result<String, Problem> {
        if !is_url(location) {
            self.stamps.insert(location.into(), stamp(location.as_ref()));
        }
        let text = source::read(location)
            .map_err(|error| file_problem(location, &format!("cannot read the config file: {error:#}")))?;
        Ok(self.text.insert(text).clone())
    }

    pub(super) fn completed_with(mut self, Loaded { config, problems }: &Loaded) -> Self {
        self.stamps.extend(config.plugins.values().map(|plugin| (plugin.path.clone(), stamp(&plugin.path))));
        for folder in &config.scanned_folders {
            let files = crate::probes::scan(folder).unwrap_or_default();
            self.stamps.extend([folder].into_iter().chain(&files).map(|path| (path.clone(), stamp(path))));
        }
        let is_lasting = |problem: &&Problem| problem.origin == Some(Origin::OptionString);
        self.lasting_problems = problems.iter().filter(is_lasting).cloned().collect();
        self
    }
}

pub struct ConfigWatcher {
    sandbox: Sandbox,
    options: String,
    location: Option<String>,
    last: Snapshot,
    /// The changed stamps that are settling, and since when.
    settling: Option<(Stamps, Instant)>,
    next_fetch: Instant,
    fetch_is_failing: bool,
}

impl ConfigWatcher {
    /// `config` is what `sandbox` last loaded from `options`.
    pub fn new(sandbox: &Sandbox, options: &str, config: &Config) -> Self {
        Self {
            sandbox: sandbox.clone(),
            options: options.into(),
            location: config.config_file.clone(),
            last: lock(sandbox.last_load()).clone(),
            settling: None,
            next_fetch: Instant::now() + FETCH_INTERVAL,
            fetch_is_failing: false,
        }
    }

    /// Returns the new config once for each change; apply it only if it has no problems. This costs a
    /// `stat` for each file, except when it fetches a URL or loads, which can take `LOAD_DEADLINE` each.
    pub fn poll(&mut self) -> Option<Loaded> {
        let settled = self.settled_change();
        if settled.is_none() && !self.url_has_changed() {
            return None;
        }
        let (mut loaded, mut next, _) = self.sandbox.load(&self.options);
        let stamps = self.current_stamps();
        if stamps != *settled.as_ref().unwrap_or(&self.last.stamps) {
            return None;
        }
        let is_plugin = |path: &Path| self.location.as_deref().map(Path::new) != Some(path);
        let plugin_has_changed =
            stamps.iter().any(|(path, now)| is_plugin(path) && self.last.stamps[path] != *now);
        let has_changed = plugin_has_changed || next.text != self.last.text;
        loaded.problems.retain(|problem| !self.last.lasting_problems.contains(problem));
        if let (Some(location), Some("")) = (&self.location, next.text.as_deref().map(str::trim)) {
            loaded
                .problems
                .push(file_problem(location, "the config file is now empty; write `{}` if that is meant"));
        }
        next.lasting_problems = std::mem::take(&mut self.last.lasting_problems);
        self.last = next;
        has_changed.then_some(loaded)
    }

    fn current_stamps(&self) -> Stamps {
        self.last.stamps.keys().map(|path| (path.clone(), stamp(path))).collect()
    }

    fn settled_change(&mut self) -> Option<Stamps> {
        let stamps = self.current_stamps();
        if stamps == self.last.stamps {
            self.settling = None;
            return None;
        }
        self.settling.take_if(|(settling, _)| *settling != stamps);
        let quiet_for = self.settling.get_or_insert_with(|| (stamps.clone(), Instant::now())).1.elapsed();
        let changed = stamps.iter().filter(|(path, now)| self.last.stamps[*path] != **now);
        let changed: Vec<_> = changed.filter_map(|(path, _)| path.canonicalize().ok()).collect();
        let is_whole = quiet_for >= SETTLING_TIME && (quiet_for >= WRITER_PATIENCE || !has_writer(&changed));
        is_whole.then_some(stamps)
    }

    fn url_has_changed(&mut self) -> bool {
        let Some(url) = self.location.as_ref().filter(|url| is_url(url) && Instant::now() >= self.next_fetch)
        else {
            return false;
        };
        let fetched = Snapshot::default().read(url);
        self.next_fetch = Instant::now() + FETCH_INTERVAL;
        if let (Err(problem), false) = (&fetched, self.fetch_is_failing) {
            log::warn!("{problem}; the config in force stays");
        }
        self.fetch_is_failing = fetched.is_err();
        fetched.is_ok_and(|text| Some(text) != self.last.text)
    }
}

/// Whether a process that this one can see has one of the files open for writing. Half a YAML file is
/// often valid YAML, so nothing in the text can tell.
fn has_writer(files: &[PathBuf]) -> bool {
    const MAX_DESCRIPTORS: usize = 200_000;
    let entries = |path: &Path| std::fs::read_dir(path).into_iter().flatten().flatten();
    let descriptors = entries("/proc".as_ref()).flat_map(|process| entries(&process.path().join("fd")));
    descriptors.take(MAX_DESCRIPTORS).any(|descriptor| {
        // The mode of such a link shows how the file was opened.
        std::fs::read_link(descriptor.path()).is_ok_and(|file| files.contains(&file))
            && descriptor.metadata().is_ok_and(|link| link.mode() & 0o200 != 0)
    })
}
