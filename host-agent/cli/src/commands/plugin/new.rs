//! `sandweft plugin new`: a project that builds with nothing from this checkout.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, bail, ensure};
use sandweft_model::config::names::check_plugin_name;
use sandweft_model::problem::quote;

use super::project::Language;

/// The path and text of every file in `sdk/` and `wit/`.
const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));
/// The name that the templates give their plugin.
const PLACEHOLDER: &str = "my-plugin";

/// Make a plugin project in a new folder
#[derive(clap::Args)]
pub struct Args {
    /// What the plugin is
    #[arg(value_parser = ["reporter", "config-provider", "probe"])]
    world: String,

    /// The plugin's name, and the folder to make
    #[arg(value_name = "NAME")]
    folder: PathBuf,

    /// The language to write it in
    #[arg(long, value_enum, default_value_t)]
    language: Language,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        check_plugin_name(&name).map_err(|reason| anyhow!("{}: {reason}", quote(&name)))?;
        ensure!(name.starts_with(char::is_alphabetic), "{}: start the name with a letter", quote(&name));
        let folder = self.folder.display();
        let is_empty = fs::read_dir(&self.folder).is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            is_empty || !self.folder.exists(),
            "{folder} exists already; choose another name, or remove it"
        );

        for (from, to) in self.parts()? {
            for (path, text) in EMBEDDED {
                let Ok(rest) = Path::new(path).strip_prefix(&from) else { continue };
                let text =
                    if from.starts_with("sdk/templates") { &text.replace(PLACEHOLDER, &name) } else { *text };
                // Collecting drops the `/` that joining an empty path leaves.
                write(&self.folder.join(to).join(rest).components().collect::<PathBuf>(), text)?;
            }
        }
        writeln!(
            io::stdout(),
            "Made {folder}. Next:\n  cd {folder}\n  sandweft plugin build\n  sandweft plugin test"
        )?;
        Ok(ExitCode::SUCCESS)
    }

    /// Embedded files and folders, each with its place in the project.
    fn parts(&self) -> anyhow::Result<Vec<(String, &'static str)>> {
        let world = &self.world;
        let mut parts = vec![
            ("sdk/templates/common/README.md".into(), "README.md"),
            // Under their real names, git and cargo would act on these where they lie.
            ("sdk/templates/common/gitignore".into(), ".gitignore"),
            (format!("sdk/templates/{world}"), ""),
        ];
        match (self.language, world.as_str()) {
            (Language::Rust, _) => parts.extend([
                ("sdk/templates/rust/Cargo.toml.in".into(), "Cargo.toml"),
                (format!("sdk/templates/rust/{world}"), "src"),
                ("sdk/rust".into(), "sdk"),
            ]),
            (Language::Python, "reporter") => {
                parts.extend([("sdk/python".into(), ""), ("wit".into(), "wit")])
            }
            (Language::Javascript, "reporter") => {
                parts.extend([("sdk/javascript".into(), ""), ("wit".into(), "wit")])
            }
            _ => bail!("the {world} template is in Rust only; leave out --language"),
        }
        Ok(parts)
    }
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.with_context(|| format!("cannot write {}", path.display()))
}
