//! Runs commands in one JVM, attaching the agent first if need be.

use std::io::{BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use sandweft_model::control::{self, Attach, Command, Reply, Request, Status};
use sandweft_model::options;

use crate::folder::Folder;
use crate::hotspot::Listener;
use crate::target::{Target, is_named};
use crate::{library, listing};

pub struct Client {
    target: Target,
    library: PathBuf,
}

impl Client {
    /// `jvm` is a pid or a main class; `library` is our `libsandweft.so`. The JVM is not touched yet.
    pub fn find(jvm: &str, library: PathBuf) -> Result<Self> {
        let target = Target::new(listing::resolve(jvm)?)?;
        target.check_access()?;
        Ok(Self { target, library })
    }

    pub fn pid(&self) -> i32 {
        self.target.pid
    }

    pub fn has_exited(&self) -> bool {
        !self.target.process.is_alive()
    }

    /// Whether it is a JVM in which none of the agent's threads run.
    pub fn has_nothing_to_stop(&self) -> Result<bool> {
        let is_jvm = self.target.mapped_files()?.iter().any(|file| is_named(file, "libjvm.so"));
        let mut threads = self.target.process.tasks()?.flatten().filter_map(|task| task.stat().ok());
        Ok(is_jvm && !threads.any(|thread| thread.comm.starts_with("sandweft")))
    }

    /// Starts a command. Dropping the replies ends it.
    pub fn run(&self, mut command: Command) -> Result<Replies> {
        self.adapt_paths(&mut command);
        let request = control::encode(&Request { version: control::VERSION.into(), command })?;
        let mut stream = self.connect()?;
        // If the agent has hung up, its reason is waiting to be read.
        let _ = stream.write_all(&request);
        let interrupter = Interrupter(Arc::new(stream.try_clone()?));
        Ok(Replies { input: Some(BufReader::new(stream)), interrupter })
    }

    /// The JVM opens the files that commands name. A relative path starts from our working folder if the
    /// JVM sees that too, and otherwise from the JVM's own.
    pub fn path_for_jvm(&self, path: &Path) -> PathBuf {
        let shared = std::env::current_dir().ok().filter(|folder| self.target.sees(folder));
        shared.unwrap_or_default().join(path)
    }

    fn adapt_paths(&self, command: &mut Command) {
        if let Some(file) = command.file_mut() {
            *file = self.path_for_jvm(file);
        }
        if let Command::Attach(Attach { options: Some(text) }) = command
            && let (mut entries, problems) = options::parse(text)
            && problems.is_empty()
        {
            let paths = entries.iter_mut().filter(|entry| ["configFile", "outputDir"].contains(&&*entry.key));
            for path in paths.flat_map(|entry| &mut entry.values) {
                if !path.is_empty() && !path.contains("://") && !path.starts_with("${") {
                    *path = self.path_for_jvm(Path::new(path)).display().to_string();
                }
            }
            *text = options::format(&entries);
        }
    }

    fn connect(&self) -> Result<UnixStream> {
        let (target, pid) = (&self.target, self.target.pid);
        target.check_running()?;
        let tmp = Folder::open(target, Path::new("/tmp")).map_err(|error| match error.kind() {
            std::io::ErrorKind::PermissionDenied => anyhow::anyhow!(target.hidden()),
            _ => anyhow::anyhow!("process {pid} needs a /tmp for its attach socket: {error}"),
        })?;
        let name = control::socket_name(target.own_pid);
        let connect = || target.as_owner(|| Ok(tmp.connect(&name, target)));
        if let Some(stream) = connect()? {
            return Ok(stream);
        }
        library::load(target, &Listener::start(target, &tmp)?, &self.library)?;
        connect()?.with_context(|| {
            format!("JVM {pid} loaded the agent, but has no /tmp/{name}; its stderr says why")
        })
    }
}

/// A command's replies as they come. The last is always a [`Reply::Status`], even if the JVM dies.
pub struct Replies {
    input: Option<BufReader<UnixStream>>,
    interrupter: Interrupter,
}

impl Replies {
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }
}

impl Iterator for Replies {
    type Item = Reply;

    fn next(&mut self) -> Option<Reply> {
        let reply = match control::read(self.input.as_mut()?) {
            Ok(Some(reply)) => reply,
            Ok(None) => Reply::Status(Status::failure("the JVM went away before the command ended")),
            Err(error) => Reply::Status(Status::failure(format!("cannot read the agent's answer: {error}"))),
        };
        if matches!(reply, Reply::Status(_)) {
            self.input = None;
        }
        Some(reply)
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        // An interrupter may outlive us, and holds the socket open.
        let _ = self.interrupter.0.shutdown(Shutdown::Both);
    }
}

/// Asks a command to end, from any thread. Its last replies still arrive.
#[derive(Clone)]
pub struct Interrupter(Arc<UnixStream>);

impl Interrupter {
    pub fn interrupt(&self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }
}
