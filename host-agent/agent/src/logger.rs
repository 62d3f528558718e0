//! Our log: one line a message, on stderr only, at a bounded rate.

use std::io::Write;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

const WINDOW: Duration = Duration::from_secs(10);
const LINES_PER_WINDOW: u32 = 200;
const MAX_LINE_BYTES: usize = 4000;
const STDERR_PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };

struct Logger(Mutex<Window>);

struct Window {
    opened: Option<Instant>,
    lines: u32,
    held_back: u64,
}

static LOGGER: Logger = Logger(Mutex::new(Window { opened: None, lines: 0, held_back: 0 }));

pub fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let _ = log::set_logger(&LOGGER);
        log::set_max_level(LevelFilter::Info);
        std::panic::set_hook(Box::new(|panic| log::error!("internal fault, please report it: {panic}")));
    });
}

/// Makes room for the last messages, which say what was lost.
pub fn reopen_window() {
    LOGGER.0.lock().opened = None;
}

impl Window {
    /// None if the line must be held back; otherwise how many were before it.
    fn admit(&mut self, now: Instant) -> Option<u64> {
        if self.opened.is_none_or(|opened| now - opened >= WINDOW) {
            (self.opened, self.lines) = (Some(now), 0);
        }
        if self.lines == LINES_PER_WINDOW {
            self.held_back += 1;
            return None;
        }
        self.lines += 1;
        Some(std::mem::take(&mut self.held_back))
    }
}

impl Log for Logger {
    /// Libraries log too, but not for our users.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level() && metadata.target().starts_with("sandweft")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let Some(held_back) = self.0.lock().admit(Instant::now()) else { return };
        if !stderr_has_room() {
            self.0.lock().held_back += held_back + 1;
            return;
        }
        let mut text = String::new();
        if held_back > 0 {
            text += &line(Level::Warn, &format!("{held_back} more messages were left out"));
        }
        text += &line(record.level(), &record.args().to_string());
        let _ = std::io::stderr().write_all(text.as_bytes());
    }

    fn flush(&self) {}
}

/// A pipe that nobody reads must hold up neither the reports nor the JVM's exit. It is waited for once.
fn stderr_has_room() -> bool {
    static IS_STALLED: AtomicBool = AtomicBool::new(false);
    let patience = if IS_STALLED.load(Relaxed) { Timespec::default() } else { STDERR_PATIENCE };
    let stderr = std::io::stderr();
    let ask = || poll(&mut [PollFd::new(&stderr, PollFlags::OUT)], Some(&patience));
    let is_stalled = rustix::io::retry_on_intr(ask) == Ok(0);
    IS_STALLED.store(is_stalled, Relaxed);
    !is_stalled
}

/// Messages quote class names and plugins' words, so control characters are spelt out.
fn line(level: Level, message: &str) -> String {
    let mut line = String::from(match level {
        Level::Error => "sandweft: error: ",
        Level::Warn => "sandweft: warning: ",
        Level::Info => "sandweft: ",
        Level::Debug | Level::Trace => "sandweft: debug: ",
    });
    for character in message[..message.floor_char_boundary(MAX_LINE_BYTES)].chars() {
        if character.is_control() { line.extend(character.escape_default()) } else { line.push(character) }
    }
    line + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_held_back_and_then_counted() {
        let (mut window, now) = (Window { opened: None, lines: 0, held_back: 0 }, Instant::now());
        assert_eq!((0..1000).filter_map(|_| window.admit(now)).count(), LINES_PER_WINDOW as usize);
        assert_eq!(window.admit(now + WINDOW), Some(1000 - u64::from(LINES_PER_WINDOW)));
    }

    #[test]
    fn a_message_cannot_forge_a_line_or_drive_the_terminal() {
        assert_eq!(line(Level::Info, "a\nb\x1b[2J"), "sandweft: a\\nb\\u{1b}[2J\n");
    }
}
