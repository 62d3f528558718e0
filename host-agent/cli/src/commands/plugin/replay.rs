//! Feeds records to one reporter, no faster than it takes them, and judges how it did.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use sandweft_model::Config;
use sandweft_model::record::{Batch, PluginHealth, PluginState, RecordKind};
use sandweft_sandbox::{Reporters, Sandbox};
use serde::de::{Error, IgnoredAny};

use crate::records::{self, Record};
use crate::terminal::{bytes, count_of, grouped, millis, say};

/// From a short run of the demo, as the console reporter printed it.
const SAMPLES: &str = include_str!("samples.log");
/// The agent would retry for ever. A test gives up on a reporter that has failed for this long.
const RETRY_PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(2);

/// `config` has one reporter, which is a key of its `plugins`. No `paths` means the samples.
pub fn replay(sandbox: &Sandbox, config: &Config, paths: &[PathBuf]) -> anyhow::Result<()> {
    let sources = records::find(paths)?;
    let name = &config.reporters[0];
    let reporters = Reporters::start(sandbox, config);
    let room = config.plugins[name].limits.queue / 2;
    let mut feed = Feed { reporters, room, batch: None, unawaited_bytes: 0, offered: 0, has_given_up: false };
    if paths.is_empty() {
        SAMPLES.lines().filter_map(records::console_record).try_for_each(|record| feed.add(record))?;
    } else {
        records::read(&sources, RecordKind::ALL, |record| feed.add(record))?
            .warning()
            .into_iter()
            .for_each(say);
    }
    feed.submit();
    feed.await_delivery();
    let before_closing = feed.health();
    feed.reporters.close(Instant::now() + config.shutdown_timeout);
    let health = feed.health().with_context(|| format!("{name} failed: it did not start"))?;
    let closed_cleanly = before_closing.is_some_and(|before| before.last_error == health.last_error);
    judge(&health, feed.offered, closed_cleanly)
}

fn judge(health: &PluginHealth, offered: u64, closed_cleanly: bool) -> anyhow::Result<()> {
    let PluginHealth { name, delivered, dropped, queued, restarts, .. } = health;
    let account = format!("it delivered {} of {}", grouped(*delivered), count_of(offered, "record"));
    if health.state != PluginState::Running || dropped + queued + restarts > 0 || !closed_cleanly {
        let reason = health.last_error.as_ref().map(|error| format!("; its last error: {error}"));
        bail!("{name} failed: {account}{}", reason.unwrap_or_default());
    }
    ensure!(
        offered > 0,
        "there are no records to replay; --records takes an output folder, its files or a console log"
    );
    let withheld = if *delivered < offered { " (the rest need the `records` grant)" } else { "" };
    let (cpu, memory) = (millis(health.cpu_nanos as f64 / 1e6), bytes(health.memory_bytes as f64));
    say(format_args!("{name} passed: {account}{withheld}, with {cpu} of CPU and {memory} of memory"));
    Ok(())
}

struct Feed {
    reporters: Reporters,
    /// How many bytes may be sent before waiting, so that the reporter's queue does not overflow.
    room: u64,
    batch: Option<Batch>,
    unawaited_bytes: u64,
    offered: u64,
    has_given_up: bool,
}

impl Feed {
    /// Refuses what the agent would never send.
    fn add(&mut self, record: Record) -> serde_json::Result<()> {
        record.parse::<IgnoredAny>()?;
        if !record.json.starts_with('{') || record.json.len() > Batch::MAX_RECORD_BYTES {
            return Err(Error::custom(format!("not an object of at most {} bytes", Batch::MAX_RECORD_BYTES)));
        }
        let full = self.room.min(Batch::TARGET_BYTES as u64) as usize;
        if self.batch.as_ref().is_some_and(|batch| batch.kind != record.kind || batch.lines.len() >= full) {
            self.submit();
        }
        let batch =
            self.batch.get_or_insert_with(|| Batch { kind: record.kind, count: 0, lines: String::new() });
        batch.lines.extend([record.json, "\n"]);
        batch.count += 1;
        self.offered += 1;
        Ok(())
    }

    fn submit(&mut self) {
        let Some(batch) = self.batch.take() else { return };
        if self.unawaited_bytes + batch.lines.len() as u64 > self.room {
            self.await_delivery();
        }
        if !self.has_given_up {
            self.unawaited_bytes += batch.lines.len() as u64;
            self.reporters.submit(Arc::new(batch));
        }
    }

    /// Each call has its own deadline, so only retrying could go on for ever.
    fn await_delivery(&mut self) {
        let (mut delivered, mut last_good) = (0, Instant::now());
        while !self.has_given_up {
            let Some(health) = self.health().filter(|health| health.state != PluginState::Disabled) else {
                break;
            };
            if health.state == PluginState::Running && health.queued == 0 {
                self.unawaited_bytes = 0;
                return;
            }
            if health.state != PluginState::Retrying || health.delivered > delivered {
                (delivered, last_good) = (health.delivered, Instant::now());
            }
            self.has_given_up = last_good.elapsed() > RETRY_PATIENCE;
            std::thread::sleep(POLL);
        }
        self.has_given_up = true;
    }

    fn health(&self) -> Option<PluginHealth> {
        self.reporters.health().pop()
    }
}
