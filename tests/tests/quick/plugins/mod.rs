//! Third-party plugins, built from `tests/plugins`, inside a JVM.

mod grants;
mod limits;
mod loading;
mod providers;
mod reload;

use std::io::ErrorKind;
use std::net::TcpListener;

use sandweft_tests::tools::{plugin as component, plugin_cache};
use sandweft_tests::{Folder, Java, Output, Sandboxed, Value};

fn java(folder: &Folder, config: &str) -> Java {
    Sandboxed::java(folder, config).env("SANDWEFT_CACHE_DIR", plugin_cache())
}

fn unruly_in(folder: &Folder, fields: &str) -> Sandboxed {
    Sandboxed::start(java(folder, &Sandboxed::config(fields)).file("guest.wasm", component("unruly")))
}

fn unruly(fields: &str) -> Sandboxed {
    unruly_in(&Folder::new(), fields)
}

fn health(status: &Value) -> &Value {
    &status["plugins"][1]
}

/// Checks that the copies with these prefixes, end to end, are just what the file reporter wrote.
#[track_caller]
fn assert_copied(run: &Output, prefixes: &[&str]) {
    for kind in ["MethodDuration", "CpuAndMemory", "AgentStatus"] {
        let read = |prefix| std::fs::read_to_string(run.folder.join(format!("spool/{prefix}-{kind}.json")));
        let copied: String = prefixes.iter().flat_map(read).collect();
        assert_eq!(copied, run.folder.read(&format!("records/{kind}.json")), "{kind}");
    }
}

/// A server that takes connections and says nothing.
struct Silent {
    listener: TcpListener,
    address: String,
}

impl Silent {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { address: listener.local_addr().unwrap().to_string(), listener }
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(self.listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}
