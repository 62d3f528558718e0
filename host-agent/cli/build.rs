//! Gathers what the program carries inside it.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

/// What building or testing leaves among the sources.
const LEFTOVERS: &[&str] = &["target", "Cargo.lock", "node_modules", "__pycache__"];

const LIBRARY: &str = "libsandweft.so";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("sdk.rs"), sdk_files()?)?;
    let library = if cfg!(feature = "carry-library") { fs::read(built_library()?)? } else { Vec::new() };
    Ok(fs::write(out.join(LIBRARY), library)?)
}

/// Cargo has built it as a dependency of this script, and tells where only through the library path.
fn built_library() -> Result<PathBuf, Box<dyn Error>> {
    let folders = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let files = env::split_paths(&folders).map(|folder| folder.join(LIBRARY)).filter(|file| file.is_file());
    let newest = files.max_by_key(|file| file.metadata().and_then(|file| file.modified()).ok());
    Ok(newest.ok_or("cannot find the library that cargo built; use `make dist` instead")?)
}

/// `sdk/` and `wit/`, so that a new plugin project needs neither this checkout nor a published crate.
fn sdk_files() -> Result<String, Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let mut list = String::from("&[\n");
    for folder in ["sdk", "wit"] {
        let walk = WalkDir::new(root.join(folder)).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !LEFTOVERS.iter().any(|name| entry.file_name() == *name)) {
            let path = entry?.into_path();
            // Cargo watches a folder with all below it, and a crate's folder may come to hold `target`.
            if !path.join("Cargo.toml").exists() && path != root.join("sdk") {
                println!("cargo::rerun-if-changed={}", path.display());
            }
            if path.is_file() {
                writeln!(list, "({:?}, include_str!({path:?})),", path.strip_prefix(&root)?)?;
            }
        }
    }
    Ok(list + "]")
}
