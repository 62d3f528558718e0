//! WASI 0.2 for components from other toolchains, under the same grants and deadlines.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use bytes::Bytes;
use log::Level;
use sandweft_model::plugin::GrantedPath;
use wasmtime::component::{Linker, Resource};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock;
use wasmtime_wasi::p2::bindings::sync::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{DynPollable, OutputStream, Pollable, StreamError, StreamResult};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView, async_trait};

use super::basics::MAX_RANDOM_BYTES;
use super::context::Context;
use super::{Fault, Host, stdout};
use crate::{lock, text};

/// The version under which wasmtime-wasi defines the interfaces that are amended here.
const VERSION: &str = "0.2.12";
/// A line that grows past this is written as it is. Any record fits.
const MAX_LINE_BYTES: usize = 2 << 20;

/// Left alone, wasmtime-wasi would start a thread for each core.
pub(crate) fn new_reactor() -> std::io::Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(1).max_blocking_threads(8).thread_name("sandweft-wasi").enable_all().build()
}

pub(crate) fn link(linker: &mut Linker<Host>) -> Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    linker.allow_shadowing(true);

    let mut clock = linker.instance(&format!("wasi:clocks/monotonic-clock@{VERSION}"))?;
    clock.func_wrap("subscribe-duration", |mut store: StoreContextMut<Host>, (nanos,): (u64,)| {
        Ok((store.data_mut().timer(nanos)?,))
    })?;
    clock.func_wrap("subscribe-instant", |mut store: StoreContextMut<Host>, (when,): (u64,)| {
        let now = monotonic_clock::Host::now(&mut store.data_mut().clocks())?;
        Ok((store.data_mut().timer(when.saturating_sub(now))?,))
    })?;

    // The plugin could not follow a link out of its directory, but other programs would.
    linker.instance(&format!("wasi:filesystem/types@{VERSION}"))?.func_wrap(
        "[method]descriptor.symlink-at",
        |store: StoreContextMut<Host>, _: (Resource<Descriptor>, String, String)| {
            store.data().context.notice(Level::Warn, "may not make symbolic links");
            Ok((Err::<(), _>(ErrorCode::NotPermitted),))
        },
    )
}

impl Host {
    pub fn enable_wasi(&mut self) -> anyhow::Result<()> {
        let context = &self.context;
        let spec = &context.spec;
        let mut builder = WasiCtx::builder();
        builder
            .allow_blocking_current_thread(true)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(MAX_RANDOM_BYTES.into())
            .stdout(Lines::new(context, stdout::write_lines))
            .stderr(Lines::new(context, log_lines));
        for name in &spec.grants.env {
            if let Ok(value) = std::env::var(name) {
                builder.env(name, value);
            }
        }
        for (grants, access) in
            [(&spec.grants.read, FsPerms::ReadOnly), (&spec.grants.write, FsPerms::ReadWrite)]
        {
            for GrantedPath { text: granted, path } in grants {
                let cannot = || format!("cannot open the directory {granted}");
                if !access.write_not_permitted() {
                    std::fs::create_dir_all(path).with_context(cannot)?;
                }
                builder
                    .preopened_dir(path, granted, access)
                    .map_err(anyhow::Error::from)
                    .with_context(cannot)?;
            }
        }
        self.wasi = Some(builder.build());
        Ok(self.check_wasi_disk_use()?)
    }

    pub fn check_wasi_disk_use(&self) -> Result<()> {
        let spec = &self.context.spec;
        if self.wasi.is_some() && lock(&self.context.disk).has_overgrown(spec) {
            let limit = text::size(spec.limits.disk.unwrap_or_default());
            wasmtime::bail!("it uses more disk space than {limit} (plugins.{}.limits.disk)", spec.name);
        }
        Ok(())
    }

    fn timer(&mut self, nanos: u64) -> Result<Resource<DynPollable>> {
        let timer =
            Timer { due: Instant::now() + Duration::from_nanos(nanos), context: self.context.clone() };
        let timer = self.table.push(timer)?;
        wasmtime_wasi::p2::subscribe(&mut self.table, timer)
    }
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let ctx = self.wasi.as_mut().expect("WASI is linked only for instances that have it enabled");
        WasiCtxView { ctx, table: &mut self.table }
    }
}

/// No epoch interrupts a sleep, so this one ends at the call's deadline, where the guest is stopped.
struct Timer {
    due: Instant,
    context: Arc<Context>,
}

#[async_trait]
impl Pollable for Timer {
    async fn ready(&mut self) {
        let until = self.due.min(self.context.deadline());
        if Instant::now() < until {
            tokio::time::sleep_until(until.into()).await;
        }
    }
}

type Sink = fn(&Context, &[u8]) -> Result<(), Fault>;

fn log_lines(context: &Context, lines: &[u8]) -> Result<(), Fault> {
    String::from_utf8_lossy(lines).lines().for_each(|line| context.log(Level::Warn, line));
    Ok(())
}

/// An output stream that passes on whole lines.
#[derive(Clone)]
struct Lines {
    context: Arc<Context>,
    sink: Sink,
    unfinished: Arc<Mutex<Vec<u8>>>,
}

impl Lines {
    fn new(context: &Arc<Context>, sink: Sink) -> Self {
        Self { context: context.clone(), sink, unfinished: Arc::default() }
    }
}

impl IsTerminal for Lines {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Lines {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 asks for this, and it is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}

#[async_trait]
impl Pollable for Lines {
    async fn ready(&mut self) {}
}

impl OutputStream for Lines {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let mut text = lock(&self.unfinished);
        let last_newline = bytes.iter().rposition(|byte| *byte == b'\n').map(|index| text.len() + index);
        text.extend_from_slice(&bytes);
        let end =
            if text.len() > MAX_LINE_BYTES { Some(text.len()) } else { last_newline.map(|last| last + 1) };
        let Some(end) = end else { return Ok(()) };
        let outcome = (self.sink)(&self.context, text.drain(..end).as_slice());
        outcome.map_err(|fault| match fault {
            Fault::Error(error) => StreamError::LastOperationFailed(wasmtime::Error::msg(error.message)),
            Fault::Trap(trap) => StreamError::Trap(trap),
        })
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_LINE_BYTES)
    }
}
