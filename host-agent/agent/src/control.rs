//! The control socket, through which the `sandweft` command runs commands. An attach opens it and `stop`
//! closes it. It is a Unix socket in `/tmp`, for the JVM's user and root alone.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use parking_lot::Mutex;
use rustix::net::{Shutdown, shutdown};
use rustix::process::geteuid;
use sandweft_collect::{THREAD_PREFIX, calls};
use sandweft_diagnose::{Diagnosis, Host};
use sandweft_jvm::{Env, Vm};
use sandweft_model::control::socket_name;

use crate::{agent, hooks_class, weaving};

/// Each has a thread. It is above the limit on commands, so that `jobs` and `stop` still get in there.
const MAX_CONNECTIONS: usize = 48;
/// After a failure such as a full table of descriptors, which would otherwise repeat at once.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

static OPEN: Mutex<Option<Arc<Socket>>> = Mutex::new(None);

struct Socket {
    listener: UnixListener,
    path: PathBuf,
    inode: u64,
    is_closed: AtomicBool,
    diagnosis: Arc<Diagnosis>,
}

/// Opens the socket, or opens it again if its file has been cleaned away. Running commands carry on.
pub fn open(vm: Vm, env: &mut Env) -> Result<()> {
    static OPENING: Mutex<()> = Mutex::new(());
    let _opening = OPENING.lock();
    let old = OPEN.lock().clone();
    let diagnosis = match old {
        Some(socket) if socket.is_in_place() => return Ok(()),
        Some(socket) => {
            socket.close();
            socket.diagnosis.clone()
        }
        None => Arc::new(Diagnosis::new(vm, weaving::shared(vm), Box::new(ThisAgent(vm)))),
    };
    let path = Path::new("/tmp").join(socket_name(std::process::id()));
    let socket =
        Socket::bind(&path, diagnosis).with_context(|| format!("cannot listen on {}", path.display()))?;
    *OPEN.lock() = Some(socket.clone());
    let accept = move |env: &mut Env| calls::suppressed(|| socket.accept_all(vm, env));
    Ok(vm.spawn(env, &format!("{THREAD_PREFIX}control"), accept).inspect_err(|_| drop(close()))?)
}

fn close() -> Option<Arc<Socket>> {
    OPEN.lock().take().inspect(|socket| socket.close())
}

pub fn jvm_is_exiting() {
    close().inspect(|socket| socket.diagnosis.jvm_is_exiting());
}

impl Socket {
    fn bind(path: &Path, diagnosis: Arc<Diagnosis>) -> std::io::Result<Arc<Self>> {
        // One that is there was left by a killed JVM that had our pid.
        let _ = fs::remove_file(path);
        let listener = UnixListener::bind(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        let inode = path.symlink_metadata()?.ino();
        Ok(Arc::new(Self {
            listener,
            path: path.into(),
            inode,
            is_closed: AtomicBool::new(false),
            diagnosis,
        }))
    }

    fn is_in_place(&self) -> bool {
        self.path.symlink_metadata().is_ok_and(|file| file.ino() == self.inode)
    }

    fn close(&self) {
        if self.is_in_place() {
            let _ = fs::remove_file(&self.path);
        }
        self.is_closed.store(true, SeqCst);
        // This wakes the thread that waits in `accept`.
        let _ = shutdown(&self.listener, Shutdown::Both);
    }

    fn accept_all(&self, vm: Vm, env: &mut Env) {
        // Each connection holds a clone.
        let connections = Arc::new(());
        while !self.is_closed.load(SeqCst) {
            match self.listener.accept() {
                Ok((stream, _)) => {
                    if let Err(error) = self.admit(vm, env, &stream, connections.clone()) {
                        env.exception_clear();
                        sandweft_diagnose::refuse(&stream, &format!("{error:#}"));
                    }
                }
                Err(_) if self.is_closed.load(SeqCst) => {}
                Err(_) => std::thread::sleep(ACCEPT_BACKOFF),
            }
        }
    }

    fn admit(&self, vm: Vm, env: &mut Env, stream: &UnixStream, connection: Arc<()>) -> Result<()> {
        // The file's mode says the same, but was set a moment after the file appeared.
        let user = getsockopt(stream, PeerCredentials)?.uid();
        ensure!(user == 0 || user == geteuid().as_raw(), "only the JVM's user and root may use this socket");
        ensure!(
            Arc::strong_count(&connection) <= MAX_CONNECTIONS + 1,
            "{MAX_CONNECTIONS} clients are connected already; end some"
        );
        hooks_class::bind(env)?;
        let (diagnosis, stream) = (self.diagnosis.clone(), stream.try_clone()?);
        Ok(vm.spawn(env, &format!("{THREAD_PREFIX}command"), move |env| {
            sandweft_diagnose::serve(&diagnosis, env, stream);
            drop(connection);
        })?)
    }
}

struct ThisAgent(Vm);

impl Host for ThisAgent {
    fn profile(&self, env: &mut Env, options: &str) -> Result<()> {
        agent::start(self.0, env, options, agent::OnProblem::Refuse)
    }

    fn stop(&self, env: &mut Env) {
        close();
        agent::stop(env);
    }
}
