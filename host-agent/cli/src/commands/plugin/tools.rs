//! Finds and runs the compilers.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// Folders to look in: the project's own, then `PATH`, then where Sandweft's Makefile installs tools.
fn search_path(in_project: Option<PathBuf>, installed: &[&str]) -> Vec<PathBuf> {
    let tools = env::var_os("SANDWEFT_TOOLS").map(PathBuf::from);
    let tools = tools.or_else(|| Some(env::home_dir()?.join(".cache/sandweft-tools")));
    let installed = tools.iter().flat_map(|tools| installed.iter().map(|folder| tools.join(folder)));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = in_project.into_iter().chain(env::split_paths(&path)).chain(installed);
    folders.filter_map(|folder| std::path::absolute(folder).ok()).collect()
}

/// Runs `program` in `project`, with its own folder first on `PATH` so that it finds its siblings.
fn command(program: &str, folder: &Path, search_path: &[PathBuf], project: &Path) -> anyhow::Result<Command> {
    let path = env::join_paths([folder].into_iter().chain(search_path.iter().map(PathBuf::as_path)))?;
    let mut command = Command::new(folder.join(program));
    command.env("PATH", path).current_dir(project).stderr(Stdio::inherit());
    Ok(command)
}

/// The first cargo that can build for WebAssembly.
pub fn cargo(project: &Path) -> anyhow::Result<Command> {
    let folders = search_path(None, &["rust/bin", "cc/bin"]);
    let has_target = |folder: &&PathBuf| {
        let mut rustc = Command::new(folder.join("rustc"));
        rustc.current_dir(project).args(["--print", "target-libdir", "--target", WASM_TARGET]);
        let prints_folder = |text: Vec<u8>| Path::new(String::from_utf8_lossy(&text).trim_end()).is_dir();
        folder.join("cargo").is_file() && rustc.output().is_ok_and(|output| prints_folder(output.stdout))
    };
    let folder = folders.iter().find(has_target).with_context(|| {
        format!(
            "no Rust here builds for WebAssembly; install rustup, then run `rustup target add {WASM_TARGET}`"
        )
    })?;
    command("cargo", folder, &folders, project)
}

pub fn componentize_py(project: &Path) -> anyhow::Result<Command> {
    let folders = search_path(Some(project.join(".venv/bin")), &["componentize-py/bin"]);
    find(
        "componentize-py",
        &folders,
        project,
        "python3 -m venv .venv && .venv/bin/pip install componentize-py",
    )
}

pub fn jco(project: &Path) -> anyhow::Result<Command> {
    let folders =
        search_path(Some(project.join("node_modules/.bin")), &["jco/node_modules/.bin", "node/bin"]);
    find("jco", &folders, project, "npm install --prefix . @bytecodealliance/jco")
}

fn find(program: &str, folders: &[PathBuf], project: &Path, install: &str) -> anyhow::Result<Command> {
    let folder = folders.iter().find(|folder| folder.join(program).is_file());
    let folder =
        folder.with_context(|| format!("{program} is not installed; in the project, run `{install}`"))?;
    command(program, folder, folders, project)
}

/// Gives its stdout. Its stderr is ours.
pub fn run(command: &mut Command) -> anyhow::Result<Vec<u8>> {
    let program = Path::new(command.get_program()).to_owned();
    let output = command.output().with_context(|| format!("cannot start {}", program.display()))?;
    ensure!(output.status.success(), "{} failed ({})", program.display(), output.status);
    Ok(output.stdout)
}
