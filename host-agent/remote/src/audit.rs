//! A record of each command, for the audit log and for `--stat-url`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use sandweft_model::control::VERSION;
use serde_json::json;

use crate::access::{Access, Caller};
use crate::net::{Authorities, Endpoint, PATIENCE};

/// Past this the log becomes NAME.1, in place of the last one.
const MAX_LOG_BYTES: u64 = 64 << 20;
/// Past this, read-only callers fill a log of their own, so that they cannot push out the others' records.
const MAX_READ_ONLY_BYTES: u64 = 4 << 20;
const MAX_UNSENT_RECORDS: usize = 256;

pub struct Audit {
    log: Mutex<PathBuf>,
    read_only_bytes: AtomicU64,
    pid: i32,
    agent_id: Option<String>,
    unsent: Option<SyncSender<String>>,
    lost: Arc<AtomicU64>,
}

impl Audit {
    pub fn open(log: PathBuf, pid: i32, agent_id: Option<String>) -> Result<Self> {
        let name = log.display().to_string();
        let audit = Self {
            log: Mutex::new(log),
            read_only_bytes: AtomicU64::new(0),
            pid,
            agent_id,
            unsent: None,
            lost: Arc::default(),
        };
        audit
            .append("", false)
            .with_context(|| format!("cannot write {name}; --audit-log names another file"))?;
        Ok(audit)
    }

    /// Also posts each record, in the background: no command waits for that server.
    pub fn post_to(&mut self, server: Endpoint, authorities: &Authorities) {
        let config = ureq::Agent::config_builder()
            .tls_config(authorities.for_ureq())
            .proxy(None)
            .max_redirects(0)
            .timeout_global(Some(PATIENCE));
        let (client, lost) = (config.build().new_agent(), self.lost.clone());
        let (sender, records) = mpsc::sync_channel(MAX_UNSENT_RECORDS);
        self.unsent = Some(sender);
        thread::spawn(move || post(&client, &server, records, &lost));
    }

    pub(crate) fn record(&self, caller: &Caller, command: &str, refusal: Option<&str>) {
        let record = json!({
            "epochMillis": SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
            "version": VERSION,
            "pid": self.pid,
            "agentId": self.agent_id,
            "client": caller.client,
            "access": caller.access,
            "command": command,
            "refusal": refusal,
        });
        let line = format!("{record}\n");
        let overflows = caller.access == Access::ReadOnly
            && self.read_only_bytes.fetch_add(line.len() as u64, Ordering::Relaxed) > MAX_READ_ONLY_BYTES;
        // A full disk is a reason to diagnose, so the command still runs.
        if let Err(error) = self.append(&line, overflows) {
            log::warn!("cannot write the audit log ({error}); it lacks {record}");
        }
        if self.unsent.as_ref().is_some_and(|unsent| unsent.try_send(line).is_err()) {
            count_loss(&self.lost, "the server is too slow");
        }
    }

    /// Opens the file each time, so that other processes can share it and anyone can rotate it.
    fn append(&self, line: &str, overflows: bool) -> io::Result<()> {
        let main = self.log.lock();
        let log = if overflows { &main.with_added_extension("read-only") } else { &*main };
        if fs::symlink_metadata(log).is_ok_and(|file| file.is_file() && file.len() > MAX_LOG_BYTES) {
            fs::rename(log, log.with_added_extension("1"))?;
        }
        File::options().append(true).create(true).mode(0o600).open(log)?.write_all(line.as_bytes())
    }
}

fn post(client: &ureq::Agent, server: &Endpoint, records: Receiver<String>, lost: &AtomicU64) {
    for record in records {
        match client.post(server.url.as_str()).content_type("application/json").send(record) {
            Ok(response) if response.status().is_success() => {}
            Ok(response) => count_loss(lost, &format!("the server answered {}", response.status())),
            Err(error) => count_loss(lost, &Authorities::explained(error)),
        }
    }
}

fn count_loss(lost: &AtomicU64, reason: &str) {
    let count = lost.fetch_add(1, Ordering::Relaxed) + 1;
    if count.is_power_of_two() {
        log::warn!("a usage record did not reach --stat-url ({count} so far): {reason}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_only_flood_leaves_the_log_alone() {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("audit.log");
        let audit = Audit::open(log.clone(), 1, None).unwrap();
        let caller = |access| Caller { client: "test".into(), access };
        for _ in 0..8 {
            audit.record(&caller(Access::ReadOnly), &"a".repeat(1 << 20), Some("refused"));
        }
        audit.record(&caller(Access::Full), "stop", None);
        let lines = |path| fs::read_to_string(path).unwrap().lines().count();
        assert_eq!((lines(log.with_added_extension("read-only")), lines(log)), (4, 5));
    }
}
