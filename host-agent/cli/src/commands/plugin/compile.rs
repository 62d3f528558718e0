//! `sandweft plugin compile`: machine code ahead of time, so that no JVM has to make it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use sandweft_sandbox::Sandbox;

use super::project::Component;
use crate::terminal::say;

/// How long compiling may go on in silence.
const PATIENCE: Duration = Duration::from_secs(3);

/// Compile plugins into this user's cache, from which JVMs load them at once
#[derive(clap::Args)]
pub struct Args {
    /// .wasm files, or project folders
    #[arg(value_name = "PLUGIN", default_value = ".")]
    plugins: Vec<PathBuf>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let sandbox = Sandbox::new(sandweft_bundled::PLUGINS);
        for plugin in &self.plugins {
            let cached = fill_cache(&sandbox, plugin)?;
            writeln!(io::stdout(), "Compiled into {}", cached.display())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Gives the plugin's place in the cache. It is quick if the plugin is there already.
pub fn fill_cache(sandbox: &Sandbox, plugin: &Path) -> anyhow::Result<PathBuf> {
    let Component { path, bytes, .. } = Component::read(plugin)?;
    let path = path.display();
    let cached = thread::scope(|scope| {
        let (_compiling, ended) = mpsc::channel::<()>();
        let note = format!("compiling {path}, which is needed only once");
        scope.spawn(move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                say(note);
            }
        });
        sandbox.compile(&bytes)
    });
    cached.with_context(|| format!("cannot compile {path}"))
}
