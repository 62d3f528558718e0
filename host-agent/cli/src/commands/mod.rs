//! One module for each command.

use std::process::ExitCode;

/// Each module has a clap `Args` with a `run` method. Its doc comment is the command's help. One after a
/// semicolon brings several commands of its own.
macro_rules! commands {
    ($($variant:ident => $module:ident),* $(,)? $(; $several:ident => $their_module:ident)?) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($module::Args),)*
            $(#[command(flatten)] $several($their_module::Args),)?
        }

        impl Command {
            pub fn run(self) -> anyhow::Result<ExitCode> {
                match self {
                    $(Self::$variant(args) => args.run(),)*
                    $(Self::$several(args) => args.run(),)?
                }
            }
        }
    };
}

mod check;
mod completions;
mod diagnose;
mod fold;
mod library;
mod plugin;
mod ps;
mod remote;
mod report;
mod run;
mod shell;

use self::remote::{relay, serve};

commands! {
    Run => run,
    Check => check,
    Report => report,
    Fold => fold,
    Plugin => plugin,
    Completions => completions,
    Library => library,
    Ps => ps,
    Serve => serve,
    Relay => relay,
    Shell => shell;
    Diagnose => diagnose
}
