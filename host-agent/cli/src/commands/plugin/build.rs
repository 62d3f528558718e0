//! `sandweft plugin build`: from a project's sources to its component.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Context;
use sandweft_sandbox::{MANIFEST_SECTION, MAX_BACKGROUND_COMPILE_BYTES};
use wasm_encoder::{ComponentSection, CustomSection};

use super::project::{Language, Project};
use super::tools::{self, WASM_TARGET};
use crate::terminal::{bytes, say};

/// Build a plugin project into NAME.wasm
#[derive(clap::Args)]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let project = Project::open(&self.folder)?;
        let size = build(&project)?;
        let path = project.component.display();
        writeln!(io::stdout(), "Built {path} ({})", bytes(size as f64))?;
        if size > MAX_BACKGROUND_COMPILE_BYTES {
            say(format_args!(
                "a JVM will not compile so large a plugin; run `sandweft plugin compile {path}` where it is to run"
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Gives the component's size.
pub fn build(project: &Project) -> anyhow::Result<usize> {
    let main_file = project.language.main_file();
    let component = match project.language {
        Language::Rust => with_cargo(project)?,
        Language::Python => {
            let mut command = tools::componentize_py(&project.folder)?;
            command.args(["--quiet", "--wit-path", "wit", "--world", "reporter", "componentize"]);
            with_interpreter(project, command.args([main_file.trim_end_matches(".py"), "--output"]))?
        }
        Language::Javascript => {
            let mut command = tools::jco(&project.folder)?;
            command.args(["componentize", main_file, "--wit", "wit", "--world-name", "reporter"]);
            // An eighth of the size of jco's default engine, and so small enough for a JVM to compile.
            with_interpreter(
                project,
                command.args(["--backend", "quickjs", "--backend-qjs-disable-async", "--out"]),
            )?
        }
    };
    sandweft_sandbox::inspect(&component)
        .and_then(|built| built.ensure_supported())
        .context("what was built cannot run")?;
    // A running agent may be watching the file, and must never see half of it.
    let draft = project.component.with_extension("wasm.draft");
    let written = fs::write(&draft, &component).and_then(|()| fs::rename(&draft, &project.component));
    written.with_context(|| format!("cannot write {}", project.component.display()))?;
    Ok(component.len())
}

fn with_cargo(project: &Project) -> anyhow::Result<Vec<u8>> {
    #[derive(serde::Deserialize)]
    struct Message {
        #[serde(default)]
        filenames: Vec<PathBuf>,
    }

    let mut cargo = tools::cargo(&project.folder)?;
    cargo.args([
        "build",
        "--release",
        "--target",
        WASM_TARGET,
        "--message-format",
        "json-render-diagnostics",
    ]);
    let output = tools::run(&mut cargo)?;
    let messages =
        output.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Message>(line).ok());
    // Dependencies come first, so the last module is the project's own.
    let module = messages
        .flat_map(|message| message.filenames)
        .rfind(|file| file.extension() == Some("wasm".as_ref()));
    let module = module
        .context("cargo made no .wasm file; Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")?;
    sandweft_sandbox::componentize(&fs::read(&module)?)
        .with_context(|| format!("cannot make a component of {}", module.display()))
}

/// Runs a tool whose last argument is to be its output, and adds the manifest, which only the Rust SDK embeds.
fn with_interpreter(project: &Project, command: &mut Command) -> anyhow::Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("plugin.wasm");
    tools::run(command.arg(&output))?;
    let mut component = fs::read(output)?;
    CustomSection { name: MANIFEST_SECTION.into(), data: project.manifest.as_bytes().into() }
        .append_to_component(&mut component);
    Ok(component)
}
