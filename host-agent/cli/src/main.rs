//! The `sandweft` command.

mod commands;
mod export;
mod library;
mod pair;
mod records;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Profiles and diagnoses JVMs
#[derive(Parser)]
#[command(name = "sandweft", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    terminal::start_log();
    match Cli::parse().command.run() {
        Ok(code) => code,
        // As in `sandweft fold DIR | head`: the reader has all that it wants.
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal::say(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
