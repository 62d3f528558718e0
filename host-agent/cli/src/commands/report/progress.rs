//! Shows that a long reading is under way.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::terminal::{bytes, count_of, say};

const RECORDS_BETWEEN_LOOKS: u64 = 256;
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress {
    records: u64,
    bytes: u64,
    due: Instant,
    is_on_screen: bool,
}

impl Progress {
    pub fn start() -> Self {
        Self { records: 0, bytes: 0, due: Instant::now() + Duration::from_secs(1), is_on_screen: false }
    }

    pub fn add(&mut self, record_bytes: usize) {
        self.records += 1;
        self.bytes += record_bytes as u64;
        if !self.records.is_multiple_of(RECORDS_BETWEEN_LOOKS) || Instant::now() < self.due {
            return;
        }
        let text = format!("read {} ({})", count_of(self.records, "record"), bytes(self.bytes as f64));
        self.is_on_screen = io::stderr().is_terminal();
        if self.is_on_screen {
            let _ = write!(io::stderr(), "{CLEAR_LINE}sandweft: {text}");
        } else {
            say(text);
        }
        // A log keeps every line.
        self.due = Instant::now() + Duration::from_millis(if self.is_on_screen { 200 } else { 10_000 });
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_on_screen {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}
