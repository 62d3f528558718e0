//! `sandweft plugin`: from nothing to a tested component.

mod build;
mod calls;
mod compile;
mod inspect;
mod new;
mod project;
mod replay;
mod test;
mod tools;

use std::process::ExitCode;

pub use self::compile::fill_cache;

/// Make, build, test, inspect and compile plugins
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

commands! {
    New => new,
    Build => build,
    Test => test,
    Inspect => inspect,
    Compile => compile,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        self.command.run()
    }
}
