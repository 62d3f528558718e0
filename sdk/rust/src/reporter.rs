//! The `reporter` world.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Result;

/// Sends records somewhere. The host queues, retries and counts; see `reporter.wit`.
pub trait Reporter: Sized {
    /// Its options; see [`options`](crate::options). Use `()` for none.
    type Options: DeserializeOwned;

    /// Checks the options. Leave connecting to `report`, so that a server may be down at the start.
    fn open(options: Self::Options) -> Result<Self>;

    /// Delivers a batch. `Ok` tells the host to forget it.
    fn report(&mut self, batch: &Batch) -> Result<()>;

    /// Sends what is buffered. Called when the queue has run empty, and before `close`.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called when a listener has a client waiting, or [`wake_after`](crate::clock::wake_after) is due.
    fn wake(&mut self) {}

    /// The last call.
    fn close(self) {}
}

/// Records of one type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub(crate) record_type: String,
    pub(crate) count: u32,
    pub(crate) text: String,
}

impl Batch {
    /// Makes a batch for a test from JSON objects, one to a line.
    pub fn new(record_type: &str, lines: &str) -> Self {
        let text: String = lines
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .flat_map(|line| [line, "\n"])
            .collect();
        Self { record_type: record_type.to_owned(), count: text.lines().count() as u32, text }
    }

    /// Such as `CpuAndMemory`. Expect new types, and new fields in old ones.
    pub fn record_type(&self) -> &str {
        &self.record_type
    }

    /// The number of records.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// All records as JSON, each ended by `\n`.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each record's JSON.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator('\n')
    }

    /// Each record, parsed into a type of your own or a [`json::Value`](serde_json::Value).
    pub fn records<'a, T: Deserialize<'a>>(&'a self) -> impl Iterator<Item = Result<T>> {
        self.lines().map(|line| Ok(serde_json::from_str(line)?))
    }
}

/// Makes a [`Reporter`] the plugin of this crate. The second argument is its manifest, as JSON text.
#[macro_export]
macro_rules! reporter {
    ($reporter:ty) => {
        $crate::reporter!($reporter, "{}");
    };
    ($reporter:ty, $manifest:expr $(,)?) => {
        $crate::__manifest!($reporter, $manifest);

        #[cfg(target_family = "wasm")]
        const _: () = {
            type Exports = $crate::sys::reporter::Exports<$reporter>;
            $crate::sys::reporter::bindings::export_reporter!(Exports);
        };
    };
}
