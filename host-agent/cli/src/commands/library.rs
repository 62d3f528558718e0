//! `sandweft library`

use std::io::{self, Write};
use std::process::ExitCode;

/// Print the path of the agent's library, for -agentpath
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        writeln!(io::stdout(), "{}", crate::library::find()?.display())?;
        Ok(ExitCode::SUCCESS)
    }
}
