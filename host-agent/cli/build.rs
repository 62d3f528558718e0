//! Embeds `sdk/` and `wit/`, so that a new plugin project needs neither this checkout nor a published crate.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;

/// What building or testing leaves among the sources.
const LEFTOVERS: &[&str] = &["target", "Cargo.lock", "node_modules", "__pycache__"];

fn main() -> Result<(), Box<dyn Error>> {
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
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("sdk.rs"), list + "]")?)
}
