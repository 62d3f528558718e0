//! The host's imports, and the glue from each world's exports to its trait.

#![allow(missing_docs)]

use std::any::Any;
use std::cell::RefCell;
use std::io;

pub(crate) use self::host::sandweft::plugin::{clock, files, net, random, stdout};
use self::host::sandweft::plugin::{log as host_log, types};

pub mod host {
    wit_bindgen::generate!({ world: "host" });
}

/// Generates the exports of one world. Its imports are those of `host`.
macro_rules! exports_of {
    ($world:tt, $macro_name:tt, $module:tt) => {
        wit_bindgen::generate!({
            world: $world,
            pub_export_macro: true,
            export_macro_name: $macro_name,
            default_bindings_module: $module,
            with: {
                "sandweft:plugin/types@0.1.0": crate::sys::host::sandweft::plugin::types,
                "sandweft:plugin/log@0.1.0": crate::sys::host::sandweft::plugin::log,
                "sandweft:plugin/stdout@0.1.0": crate::sys::host::sandweft::plugin::stdout,
                "sandweft:plugin/clock@0.1.0": crate::sys::host::sandweft::plugin::clock,
                "sandweft:plugin/random@0.1.0": crate::sys::host::sandweft::plugin::random,
                "sandweft:plugin/files@0.1.0": crate::sys::host::sandweft::plugin::files,
                "sandweft:plugin/net@0.1.0": crate::sys::host::sandweft::plugin::net,
            },
        });
    };
}

#[path = "probe_exports.rs"]
pub mod probe;
#[path = "provider_exports.rs"]
pub mod provider;
#[path = "reporter_exports.rs"]
pub mod reporter;

thread_local! {
    /// The open plugin. A static cannot be generic, hence `Any`.
    static OPEN: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
}

fn with_open<P: Any, T>(call: impl FnOnce(&mut P) -> T) -> T {
    OPEN.with_borrow_mut(|open| {
        call(open.as_mut().and_then(|open| open.downcast_mut()).expect("the host calls `open` first"))
    })
}

pub(crate) fn io_error(error: types::Error) -> io::Error {
    let kind = match error.kind {
        types::ErrorKind::Denied => io::ErrorKind::PermissionDenied,
        types::ErrorKind::OverQuota => io::ErrorKind::QuotaExceeded,
        types::ErrorKind::NotFound => io::ErrorKind::NotFound,
        types::ErrorKind::TimedOut => io::ErrorKind::TimedOut,
        types::ErrorKind::Other => io::ErrorKind::Other,
    };
    io::Error::new(kind, error.message)
}

/// Begins an instance: sends its log and its panics to the host, and reads its options.
fn start<T: serde::de::DeserializeOwned>(settings: Vec<types::Setting>) -> Result<T, crate::options::Error> {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("no message");
        host_log::abort(&match panic.location() {
            Some(location) => format!("panicked at {location}: {message}"),
            None => format!("panicked: {message}"),
        });
    }));
    if log::set_logger(&HostLog).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
    crate::options::parse(settings.into_iter().map(|setting| (setting.key, setting.values)))
}

struct HostLog;

impl log::Log for HostLog {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let level = match record.level() {
            log::Level::Error => host_log::Level::Error,
            log::Level::Warn => host_log::Level::Warn,
            log::Level::Info => host_log::Level::Info,
            log::Level::Debug | log::Level::Trace => host_log::Level::Debug,
        };
        host_log::write(level, &record.args().to_string());
    }

    fn flush(&self) {}
}
