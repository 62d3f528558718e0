//! The JDKs that tests run on.

use std::env;
use std::path::PathBuf;

use crate::tools;

/// A JDK by its major version: 8, 11, 17, 21 or 25.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Jdk(pub u32);

impl Jdk {
    /// The path of `java`, `jar`, `jcmd` or the like.
    pub fn program(self, name: &str) -> PathBuf {
        tools::install(&format!("jdk{}", self.0)).join("bin").join(name)
    }
}

/// The newest of the matrix.
impl Default for Jdk {
    fn default() -> Self {
        jdks().into_iter().max().expect("SANDWEFT_JDKS names no JDK")
    }
}

/// The matrix: the versions in `SANDWEFT_JDKS`, or just 17.
pub fn jdks() -> Vec<Jdk> {
    let versions = env::var("SANDWEFT_JDKS").unwrap_or_else(|_| "17".into());
    let parse = |version: &str| Jdk(version.parse().expect("SANDWEFT_JDKS is a list such as \"8 17\""));
    let jdks: Vec<_> = versions.split_whitespace().map(parse).collect();
    assert!(!jdks.is_empty(), "SANDWEFT_JDKS names no JDK");
    jdks
}

/// The matrix from `oldest` on. If that leaves none, `oldest` itself: no test passes by running nothing.
pub fn jdks_from(oldest: u32) -> Vec<Jdk> {
    let newer: Vec<_> = jdks().into_iter().filter(|jdk| jdk.0 >= oldest).collect();
    if newer.is_empty() { vec![Jdk(oldest)] } else { newer }
}
