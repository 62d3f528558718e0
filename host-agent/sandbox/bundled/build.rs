//! Builds the workspace in `plugins/` for WebAssembly, and compiles each component to machine code.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sandweft_sandbox::{World, componentize, inspect, precompile};
use sha2::{Digest, Sha256};

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    ensure!(env::var("TARGET")? == env::var("HOST")?, "the bundled plugins cannot be cross-compiled");
    for sources in ["plugins", "sdk/rust", "wit"] {
        watch(&root.join(sources))?;
    }
    // Beside the profile's folder, so that builds with other features or with clippy share it.
    let target = out.ancestors().nth(4).context("OUT_DIR is not in a target directory")?.join("bundled");

    let mut list = String::from("[\n");
    for module in build_modules(&root.join("plugins"), &target)? {
        let context = || format!("cannot bundle {}", module.display());
        list += &bundle(&module, &target).with_context(context)?;
    }
    Ok(fs::write(out.join("plugins.rs"), list + "]")?)
}

/// Has cargo watch a folder, less the `target` that testing it leaves there.
fn watch(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if !path.ends_with("target") {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
    Ok(())
}

fn build_modules(workspace: &Path, target: &Path) -> Result<Vec<PathBuf>> {
    let mut cargo = Command::new(env::var("CARGO")?);
    // The outer build's flags and wrappers are for the host. Where crates come from still applies.
    let kept =
        ["CARGO_HOME", "CARGO_MAKEFLAGS", "CARGO_NET_", "CARGO_HTTP_", "CARGO_REGISTR", "CARGO_SOURCE_"];
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let is_outer = ["CARGO_", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_"];
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        if starts_with_any(&is_outer) && !starts_with_any(&kept) {
            cargo.env_remove(name);
        }
    }
    let output = cargo
        .current_dir(workspace)
        .args(["build", "--release", "--workspace", "--target", "wasm32-unknown-unknown"])
        .args(["--message-format", "json-render-diagnostics", "--target-dir"])
        .arg(target)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(
        output.status.success(),
        "the plugins did not build; `make` installs the toolchain that they need"
    );

    let mut modules = Vec::new();
    for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>() {
        let message = message?;
        let is_ours =
            message["manifest_path"].as_str().is_some_and(|path| Path::new(path).starts_with(workspace));
        let files = message["filenames"].as_array().into_iter().flatten().filter_map(|file| file.as_str());
        modules.extend(files.filter(|file| is_ours && file.ends_with(".wasm")).map(PathBuf::from));
    }
    modules.sort();
    Ok(modules)
}

/// Leaves the machine code of a module in `target`, and returns its element of `PLUGINS`.
fn bundle(module: &Path, target: &Path) -> Result<String> {
    let component = componentize(&fs::read(module)?)?;
    let inspection = inspect(&component)?;
    inspection.ensure_supported()?;
    let (name, world) = (&inspection.manifest.name, inspection.world);
    ensure!(!name.is_empty(), "its manifest has no name");

    // A reporter and a probe may share a name.
    let file = if world == World::Probe { format!("{name}-probe") } else { name.clone() };
    // Tests load this by path, as they would anyone's plugin.
    fs::write(target.join(format!("{file}.wasm")), &component)?;
    let (code, stamp) = (target.join(format!("{file}.cwasm")), target.join(format!("{file}.stamp")));
    let digest =
        format!("{:x}", Sha256::new_with_prefix(&component).chain_update(compiler_version()?).finalize());
    if !code.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&digest) {
        fs::write(&code, precompile(&component)?)?;
        fs::write(&stamp, digest)?;
    }
    let manifest = serde_json::to_string(&inspection.manifest)?;
    let declaration =
        inspection.declaration.as_ref().map(serde_json::to_string).transpose()?.unwrap_or_default();
    let world = format!("sandweft_sandbox::World::{world:?}");
    let code = format!("code!({}, {code:?})", fs::metadata(&code)?.len());
    Ok(format!("Bundled::new({name:?}, {world}, {manifest:?}, {declaration:?}, {code}),\n"))
}

/// What an empty component compiles to, which records wasmtime's version and all its settings.
fn compiler_version() -> Result<Vec<u8>> {
    precompile(b"\0asm\x0d\0\x01\0")
}
