//! Messages on stderr, and figures as people read them.

use std::fmt::Display;
use std::io::{self, Write};

use sandweft_model::problem::Printable;
pub use sandweft_report::figures::{bytes, count_of, grouped, millis};

/// One line on stderr. A closed stderr is no reason to fail.
pub fn say(message: impl Display) {
    let line = format!("sandweft: {}\n", Printable(&message.to_string()));
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Shows the warnings of the sandbox and its plugins.
pub fn start_log() {
    struct Stderr;

    impl log::Log for Stderr {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }

        fn log(&self, record: &log::Record) {
            // The compiler's own debug lines are of no use to a plugin's author.
            if !["cranelift", "wasmtime", "regalloc", "rustls"]
                .iter()
                .any(|name| record.target().starts_with(name))
            {
                say(record.args());
            }
        }

        fn flush(&self) {}
    }

    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}
