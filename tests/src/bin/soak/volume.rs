//! The files that reporters write: the file reporter's, on a small volume that fills up, and the others.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sandweft_tests::{Cmd, Folder, Process};

use crate::account::Account;
use crate::run::Run;

const HARVEST: Duration = Duration::from_millis(500);

/// Runs its arguments in a mount namespace of their own, in which `volume` is a small tmpfs.
pub fn mounted_for(folder: &Folder) -> Cmd {
    let script = r#"mkdir volume && mount -t tmpfs -o size=8m none volume && exec "$@""#;
    Cmd::new("unshare").args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]).in_folder(folder)
}

pub struct Volume {
    /// It keeps the tmpfs within reach after the JVM has gone.
    root: File,
    folder: Folder,
}

impl Volume {
    pub fn of(jvm: &Process) -> Self {
        let root = File::open(format!("/proc/{}/cwd/volume", jvm.pid())).expect("open the volume");
        Self { root, folder: jvm.folder().clone() }
    }

    fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.root.as_raw_fd()).into()
    }

    /// Takes the records away as a log shipper would, except in the spells when the volume is full.
    pub fn fill_and_empty(&self, run: &Run, account: &Account) -> u64 {
        let spell = (run.plan.length / 4).min(Duration::from_secs(35)).div_duration_f64(HARVEST) as u64;
        let (ballast, mut fillings) = (self.path().join("ballast"), 0);
        for tick in (0..).take_while(|_| run.after(HARVEST)) {
            self.harvest_others(account);
            if tick / spell % 3 != 1 {
                let _ = fs::remove_file(&ballast);
                take_lines(&self.path().join("records"), |_, line| account.file.note(line));
            } else if !ballast.exists() {
                let mut file = File::create(&ballast).expect("create the ballast");
                let full = io::copy(&mut io::repeat(0), &mut file).expect_err("the volume is small");
                assert_eq!(full.kind(), ErrorKind::StorageFull);
                // So that a write fails half-way.
                let length = file.metadata().expect("measure the ballast").len();
                file.set_len(length.saturating_sub(20_000)).expect("trim the ballast");
                fillings += 1;
            }
        }
        let _ = fs::remove_file(&ballast);
        fillings
    }

    pub fn harvest(&self, account: &Account) {
        take_lines(&self.path().join("records"), |_, line| account.file.note(line));
        self.harvest_others(account);
    }

    fn harvest_others(&self, account: &Account) {
        take_lines(&self.folder.join("spool"), |kind, line| account.note_made(kind, line));
        take_lines(&self.folder.join("bank"), |kind, line| account.add_up(kind, line));
    }
}

/// Empties each `[PREFIX-]TYPE.json`, under the lock that appending takes.
fn take_lines(folder: &Path, mut take: impl FnMut(&str, &[u8])) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, mut bytes) = (entry.file_name().display().to_string(), Vec::new());
        let emptied = File::options().read(true).write(true).open(entry.path()).and_then(|mut file| {
            file.lock()?;
            file.read_to_end(&mut bytes)?;
            file.set_len(0)?;
            file.unlock()
        });
        emptied.expect("take the records");
        let kind = name.trim_end_matches(".json").rsplit('-').next().unwrap_or_default();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            take(kind, line.strip_suffix(b"\n").unwrap_or_else(|| panic!("{name} ends in half a line")));
        }
    }
}
