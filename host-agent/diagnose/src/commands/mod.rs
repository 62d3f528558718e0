//! A module for each command.

mod attach;
mod complete;
mod inspect;
mod jobs;
mod monitor;
pub mod profiler;
mod reset;
mod stack;
mod stop;
mod sysprop;
pub mod trace;
pub mod tt;
mod watch;

use anyhow::Result;
use sandweft_jvm::Env;
use sandweft_model::control::Command;

use crate::Session;

/// Local references last until the command's thread ends, so one that loops needs a frame for each round.
pub fn run(session: &mut Session, env: &mut Env, command: Command) -> Result<()> {
    match command {
        Command::Attach(arguments) => attach::run(session, env, arguments),
        Command::Watch(arguments) => watch::run(session, env, arguments),
        Command::Trace(arguments) => trace::run(session, env, arguments),
        Command::Stack(arguments) => stack::run(session, env, arguments),
        Command::Monitor(arguments) => monitor::run(session, env, arguments),
        Command::Tt(arguments) => tt::run(session, env, arguments),
        Command::Reset(arguments) => reset::run(session, arguments),
        Command::Complete(arguments) => complete::run(session, env, arguments),
        Command::Inspect(command) => inspect::run(session, env, command),
        Command::Sysprop(arguments) => sysprop::run(session, env, arguments),
        Command::Profiler(arguments) => profiler::run(session, env, arguments),
        Command::Jobs => jobs::list(session),
        Command::Kill(arguments) => jobs::kill(session, arguments),
        Command::Stop => stop::run(session, env),
    }
}
