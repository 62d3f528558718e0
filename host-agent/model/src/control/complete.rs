//! The shell's question of how a class or method name goes on.

use clap::Args;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Complete {
    pub prefix: String,
    /// Complete a method of the classes that match this, rather than a class
    #[arg(long)]
    pub of_class: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Completions {
    /// Sorted. A package ends with a dot.
    pub names: Vec<String>,
}
