//! Whether a process may be sent the SIGQUIT that starts HotSpot's attach listener. The signal kills
//! anything but a JVM that is ready for it, and one that refuses to attach prints a thread dump instead.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rustix::fs::OFlags;
use rustix::process::Signal;

use crate::folder::Folder;
use crate::target::{Target, is_named};

/// A younger process may be a launch script on its way to becoming a JVM.
const SCRIPT_AGE: Duration = Duration::from_secs(1);
/// When nothing else shows whether a JVM has started, this age does.
const STARTED_AGE: Duration = Duration::from_secs(3);
const MAX_COUNTER_BYTES: u64 = 2 << 20;
const DISABLE_FLAG: &str = "DisableAttachMechanism";

/// `Ok(false)` means that it is still starting.
pub fn is_ready(target: &Target) -> Result<bool> {
    let pid = target.pid;
    target.check_running()?;
    let files = target.mapped_files()?;
    let maps = |prefix| files.iter().any(|file| is_named(file, prefix));
    if !maps("libjvm.so") {
        let name = target.process.stat()?.comm;
        ensure!(
            name == "java" || target.age() < SCRIPT_AGE,
            "process {pid} ({name}) is not a JVM; `sandweft ps` lists those that are"
        );
        return Ok(false);
    }
    ensure!(!maps("libj9vm"), "JVM {pid} is OpenJ9, and Sandweft works with HotSpot only");
    ensure!(
        !maps("ld-musl") || cfg!(target_env = "musl"),
        "JVM {pid} uses musl, and this Sandweft was built for glibc"
    );

    let counters = Counters::read(target, &files);
    let has_started = match &counters {
        Some(counters) => counters.vm_has_started(),
        None => target.age() > STARTED_AGE,
    };
    if !has_started {
        return Ok(false);
    }
    let allows = counters.and_then(|counters| counters.allows_attach());
    if !allows.unwrap_or_else(|| !options_disable_attach(target)) {
        bail!("JVM {pid} runs with -XX:+{DISABLE_FLAG}; restart it without, or profile it with -agentpath");
    }
    let catches_quit = target.process.status()?.sigcgt & (1 << (Signal::QUIT.as_raw() - 1)) != 0;
    ensure!(
        catches_quit,
        "JVM {pid} runs with -Xrs, and its socket /tmp/.java_pid{} is gone; only a restart brings it back",
        target.own_pid
    );
    Ok(true)
}

fn options_disable_attach(target: &Target) -> bool {
    let environment = target.process.environ().unwrap_or_default();
    let variable =
        |name: &str| environment.get(std::ffi::OsStr::new(name)).map(|text| text.display().to_string());
    // In the order in which the JVM applies them: the last mention wins.
    let mut options: Vec<String> =
        ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"].into_iter().filter_map(variable).collect();
    options.extend(target.process.cmdline().unwrap_or_default());
    options.extend(variable("_JAVA_OPTIONS"));
    let mut words = options.iter().flat_map(|text| text.split_whitespace());
    words.rfind(|word| word.ends_with(DISABLE_FLAG)).is_some_and(|word| word.starts_with("-XX:+"))
}

/// The JVM's `hsperfdata` file.
struct Counters(Vec<u8>);

impl Counters {
    fn read(target: &Target, mapped: &[PathBuf]) -> Option<Self> {
        let name = target.own_pid.to_string();
        let is_folder = |folder: &&Path| is_named(folder, "hsperfdata_");
        let folder = mapped
            .iter()
            .filter(|file| file.ends_with(&name))
            .find_map(|file| file.parent().filter(is_folder));
        let file = Folder::open(target, folder?).ok()?.file(name, OFlags::RDONLY).ok()?;
        let mut bytes = Vec::new();
        file.take(MAX_COUNTER_BYTES).read_to_end(&mut bytes).ok()?;
        Some(Self(bytes))
    }

    /// The header's `accessible` flag, which is set as start-up ends.
    fn vm_has_started(&self) -> bool {
        self.0.get(7) == Some(&1)
    }

    /// The first character of this counter. A string's value follows its name and padding.
    fn allows_attach(&self) -> Option<bool> {
        const NAME: &[u8] = b"sun.rt.jvmCapabilities\0";
        let after_name = &self.0[memchr::memmem::find(&self.0, NAME)? + NAME.len()..];
        after_name.iter().take(8).find(|&&byte| byte != 0).map(|&first| first == b'1')
    }
}
