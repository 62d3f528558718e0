//! The imports that every world shares, each checked against the plugin's grants and limits.

mod basics;
pub(crate) mod context;
pub(crate) mod disk;
mod files;
mod memory;
mod net;
mod socket;
mod stdout;
pub(crate) mod tls;
pub(crate) mod wasi;

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::Instant;

use wasmtime::component::{HasSelf, Linker, ResourceTable, ResourceTableError};

pub use self::bindings::sandweft::plugin as imports;
use self::context::Context;
use self::imports::types::{self, ErrorKind, Setting};
use self::memory::MemoryCap;
pub(crate) use self::socket::poll_until;
use crate::code::manifest::Options;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "host",
        imports: { default: trappable },
        trappable_error_type: { "sandweft:plugin/types.error" => super::Fault },
        with: {
            "sandweft:plugin/files.directory": super::files::Directory,
            "sandweft:plugin/files.guard": super::files::Guard,
            "sandweft:plugin/net.connection": super::net::Connection,
            "sandweft:plugin/net.datagram-socket": super::net::DatagramSocket,
            "sandweft:plugin/net.listener": super::net::Listener,
        },
    });
}

/// Open files come out of the application's allowance, so a plugin gets few beside its sockets.
const MAX_OTHER_RESOURCES: usize = 128;

/// The data of one store.
pub(crate) struct Host {
    pub context: Arc<Context>,
    pub memory: MemoryCap,
    pub wake_at: Option<Instant>,
    table: ResourceTable,
    /// Shared with the table's entries, which close the sockets when the guest drops them.
    listeners: Vec<Arc<std::net::TcpListener>>,
    wasi: Option<wasmtime_wasi::WasiCtx>,
}

impl Host {
    pub fn new(context: Arc<Context>) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_OTHER_RESOURCES + context.spec.limits.sockets as usize);
        let memory = MemoryCap::new(&context.spec);
        Self { context, memory, wake_at: None, table, listeners: Vec::new(), wasi: None }
    }

    pub fn link(linker: &mut Linker<Self>) -> wasmtime::Result<()> {
        bindings::Host_::add_to_linker::<_, HasSelf<_>>(linker, |host| host)
    }

    pub fn listeners(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.listeners.iter().map(|listener| listener.as_fd())
    }
}

pub(crate) fn settings(options: &Options) -> Vec<Setting> {
    options.iter().map(|(key, values)| Setting { key: key.clone(), values: values.clone() }).collect()
}

/// Why an import did not succeed.
#[derive(Debug)]
pub enum Fault {
    /// The guest is told.
    Error(types::Error),
    /// The guest is stopped.
    Trap(wasmtime::Error),
}

impl Fault {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self::Error(types::Error { kind, message })
    }

    /// `attempt` completes "cannot ...".
    fn io(attempt: &str, error: &io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::TimedOut => ErrorKind::TimedOut,
            _ => ErrorKind::Other,
        };
        Self::new(kind, format!("cannot {attempt}: {error}"))
    }
}

impl From<ResourceTableError> for Fault {
    fn from(error: ResourceTableError) -> Self {
        match error {
            ResourceTableError::Full => Self::new(ErrorKind::OverQuota, "too many open resources".into()),
            error => Self::Trap(error.into()),
        }
    }
}

impl types::Host for Host {
    fn convert_error(&mut self, fault: Fault) -> wasmtime::Result<types::Error> {
        match fault {
            Fault::Error(error) => Ok(error),
            Fault::Trap(trap) => Err(trap),
        }
    }
}
