//! The imports that need no grant: the log, clocks and random bytes.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use wasmtime::{Result, bail, format_err};

use super::Host;
use super::imports::log::Level;
use super::imports::{self, clock, random};

pub(super) const MAX_RANDOM_BYTES: u32 = 65_536;

impl imports::log::Host for Host {
    fn write(&mut self, level: Level, message: String) -> Result<()> {
        let level = match level {
            Level::Debug => log::Level::Debug,
            Level::Info => log::Level::Info,
            Level::Warn => log::Level::Warn,
            Level::Error => log::Level::Error,
        };
        self.context.log(level, &message);
        Ok(())
    }

    fn abort(&mut self, reason: String) -> Result<()> {
        bail!("{reason}")
    }
}

impl clock::Host for Host {
    fn wall_nanos(&mut self) -> Result<u64> {
        Ok(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64)
    }

    fn monotonic_nanos(&mut self) -> Result<u64> {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        Ok(ORIGIN.elapsed().as_nanos() as u64)
    }

    fn wake_after(&mut self, millis: u32) -> Result<()> {
        self.wake_at = Some(Instant::now() + Duration::from_millis(millis.into()));
        Ok(())
    }
}

impl random::Host for Host {
    fn bytes(&mut self, count: u32) -> Result<Vec<u8>> {
        let mut bytes = vec![0; count.min(MAX_RANDOM_BYTES) as usize];
        let source = sandweft_tls::crypto().secure_random;
        source.fill(&mut bytes).map_err(|_| format_err!("the system gave no random bytes"))?;
        Ok(bytes)
    }
}
