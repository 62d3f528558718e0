//! Holds the directories that a plugin may write to within `limits.disk`, and their volume short of full.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use crate::spec::Spec;

/// The least that a file or directory counts for, which also bounds their number.
pub(super) const ENTRY_BYTES: u64 = 4096;

/// A twentieth of a volume is left to the application, or this much if that is less.
const MOST_SPARED_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(crate) struct DiskUse {
    /// The last measurement, plus all that was appended since.
    estimate: Option<u64>,
    next_audit: Option<Instant>,
}

impl DiskUse {
    /// Says whether this much more fits. It walks the directories only when the estimate says no.
    pub fn reserve(&mut self, spec: &Spec, bytes: u64) -> bool {
        let Some(limit) = spec.limits.disk else { return true };
        let used = self.estimate.filter(|used| used + bytes <= limit).unwrap_or_else(|| measure(spec));
        let fits = used + bytes <= limit;
        self.estimate = Some(if fits { used + bytes } else { used });
        fits
    }

    /// For writes that the host does not see one by one: says whether the directories have grown
    /// past the limit. It spends at most a tenth of the time on walking them.
    pub fn has_overgrown(&mut self, spec: &Spec) -> bool {
        let start = Instant::now();
        let Some(limit) = spec.limits.disk.filter(|_| self.next_audit.is_none_or(|next| start >= next))
        else {
            return false;
        };
        let used = measure(spec);
        self.next_audit = Some(start + (start.elapsed() * 10).max(Duration::from_millis(1)));
        self.estimate.replace(used).is_some_and(|before| used > before.max(limit))
    }
}

/// Fails if adding to the file would take the last of its volume, which the application may need.
pub(super) fn spare_the_volume(file: &File, bytes: u64) -> io::Result<()> {
    let Ok(volume) = rustix::fs::fstatvfs(file) else { return Ok(()) };
    let [size, free] =
        [volume.f_blocks, volume.f_bavail].map(|blocks| blocks.saturating_mul(volume.f_frsize));
    let spared = MOST_SPARED_BYTES.min(size / 20);
    // Some network file systems give no figures.
    if size == 0 || free >= spared + bytes {
        return Ok(());
    }
    let reason =
        format!("No space left on the volume, whose last {} kB are left to the application", spared >> 10);
    Err(io::Error::new(io::ErrorKind::StorageFull, reason))
}

fn measure(spec: &Spec) -> u64 {
    let mut directories: Vec<_> = spec.grants.write.iter().map(|granted| granted.path.clone()).collect();
    let mut total = 0;
    while let Some(directory) = directories.pop() {
        for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
            let Ok(metadata) = entry.metadata() else { continue };
            total += metadata.size().max(ENTRY_BYTES);
            if metadata.is_dir() {
                directories.push(entry.path());
            }
        }
    }
    total
}
