//! A plugin's project folder, and the component that it builds.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use sandweft_model::config::names::check_plugin_name;
use sandweft_sandbox::{Inspection, Manifest};
use walkdir::WalkDir;

const MANIFEST: &str = "manifest.json";
const SOURCE_EXTENSIONS: &[&str] = &["rs", "toml", "py", "js", "mjs", "wit"];

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Language {
    #[default]
    Rust,
    Python,
    Javascript,
}

impl Language {
    /// The file that marks a project in this language.
    pub fn main_file(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Python => "app.py",
            Self::Javascript => "plugin.js",
        }
    }
}

pub struct Project {
    pub folder: PathBuf,
    pub language: Language,
    /// The text of `manifest.json`.
    pub manifest: String,
    /// Where its component goes.
    pub component: PathBuf,
}

impl Project {
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let path = folder.join(MANIFEST);
        let mut languages = <Language as clap::ValueEnum>::value_variants().iter().copied();
        let language = languages.find(|language| folder.join(language.main_file()).is_file());
        let language = language.filter(|_| path.is_file()).with_context(|| {
            format!(
                "{} is not a plugin project, which has {MANIFEST} beside Cargo.toml, app.py or plugin.js; \
                 `sandweft plugin new` makes one",
                std::path::absolute(folder).unwrap_or(folder.into()).display()
            )
        })?;
        let read = || {
            let manifest = fs::read_to_string(&path)?;
            let name = Manifest::parse(manifest.as_bytes())?.name;
            check_plugin_name(&name).map_err(|reason| anyhow!("`name`: {reason}"))?;
            anyhow::Ok((manifest, name))
        };
        let (manifest, name) = read().with_context(|| path.display().to_string())?;
        let component = folder.strip_prefix(".").unwrap_or(folder).join(format!("{name}.wasm"));
        Ok(Self { folder: folder.into(), language, manifest, component })
    }

    /// Whether the component is missing, or older than a source file.
    pub fn is_stale(&self) -> bool {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let built = modified(&self.component);
        let is_output = |name: &str| name.starts_with('.') || matches!(name, "target" | "node_modules");
        let is_source = |path: &Path| {
            path.ends_with(MANIFEST)
                || SOURCE_EXTENSIONS.iter().any(|known| path.extension() == Some(known.as_ref()))
        };
        let walk = WalkDir::new(&self.folder).min_depth(1).into_iter();
        let mut files = walk.filter_entry(|entry| !is_output(&entry.file_name().to_string_lossy())).flatten();
        files.any(|file| is_source(file.path()) && modified(file.path()) > built)
    }
}

/// A `.wasm` file that is a plugin.
pub struct Component {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub inspection: Inspection,
}

impl Component {
    /// Reads a file, or what a project's folder last built.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        if path.is_dir() {
            let path = Project::open(path)?.component;
            ensure!(path.is_file(), "{} is not built yet; run `sandweft plugin build`", path.display());
            return Self::read(&path);
        }
        let read = || {
            let bytes = sandweft_sandbox::read_plugin(path)?;
            anyhow::Ok(Self { path: path.into(), inspection: sandweft_sandbox::inspect(&bytes)?, bytes })
        };
        read().with_context(|| format!("cannot load {}", path.display()))
    }
}
