//! The commands that run inside a JVM: `sandweft COMMAND JVM ...`.

pub mod class_files;
mod decompiler;
mod interrupt;
mod line_numbers;
mod profiler;
pub mod render;

use std::env;
use std::fs::DirBuilder;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, FromArgMatches, Subcommand};
use sandweft_client::Client;
use sandweft_model::control::inspect::Finding;
use sandweft_model::control::{Attach, Command, Reply, Status};

use self::render::Rendered;
use crate::terminal::say;

const JVM: &str = "JVM";
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";
const JSON: &str = "json";

/// A command as the shell takes it, with the JVM before its own arguments.
pub struct Args {
    jvm: String,
    json: bool,
    command: Command,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let is_screen = io::stdout().is_terminal();
        execute(&find(&self.jvm)?, self.command, self.json, &mut io::stdout(), is_screen).map(ExitCode::from)
    }
}

pub fn find(jvm: &str) -> Result<Client> {
    Client::find(jvm, crate::library::find()?)
}

/// Loads the agent, so that an obstacle shows before the first command.
pub fn attach(client: &Client) -> Result<()> {
    match client.run(Command::Attach(Attach { options: None }))?.last() {
        Some(Reply::Status(Status { message: Some(obstacle), .. })) => bail!(obstacle),
        _ => Ok(()),
    }
}

/// For records of commands. It is private, since expressions can hold customers' data.
pub fn state_folder() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("sandweft");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    Some(folder)
}

/// Prints a command's results on `out` and all else on stderr, and gives its status code.
pub fn execute(
    client: &Client,
    command: Command,
    json: bool,
    out: &mut dyn Write,
    is_screen: bool,
) -> Result<u8> {
    if matches!(command, Command::Stop) && client.has_nothing_to_stop()? {
        say(format_args!("process {} has no agent to stop", client.pid()));
        return Ok(0);
    }
    if let Command::Profiler(arguments) = &command
        && let Some(path) = &arguments.output
    {
        return profiler::execute(client, arguments.clone(), path);
    }
    let replies = client.run(command.clone())?;
    let _forwarding = interrupt::forward_to(replies.interrupter())?;
    let mut code = 1;
    for reply in replies {
        let reply = class_files::finish(&command, reply, client.pid())?;
        if matches!(reply, Reply::Inspect(Finding::Dashboard(_))) && !json && is_screen {
            write!(out, "{CLEAR_SCREEN}")?;
        }
        match render::render(&reply) {
            Rendered::Message(message) => message.into_iter().for_each(say),
            Rendered::Result(_) if json => writeln!(out, "{}", serde_json::to_string(&reply)?)?,
            Rendered::Result(text) => write!(out, "{text}")?,
        }
        if let Reply::Status(status) = reply {
            code = status.status_code;
        }
    }
    Ok(code)
}

impl Subcommand for Args {
    fn augment_subcommands(parent: clap::Command) -> clap::Command {
        let commands = Command::augment_subcommands(clap::Command::default());
        parent.subcommands(commands.get_subcommands().cloned().map(|command| {
            let mut position = 1;
            let moved_up = command.mut_args(|argument| {
                position += usize::from(argument.is_positional());
                if argument.is_positional() { argument.index(position) } else { argument }
            });
            let json = Arg::new(JSON).long(JSON).action(ArgAction::SetTrue);
            moved_up
                .next_help_heading(None)
                .display_order(100)
                .arg(
                    Arg::new(JVM)
                        .index(1)
                        .required(true)
                        .help("A pid, or a main class or jar that `ps` shows"),
                )
                .arg(json.help("Print each result as one JSON object a line"))
        }))
    }

    fn augment_subcommands_for_update(parent: clap::Command) -> clap::Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        Command::has_subcommand(name)
    }
}

impl FromArgMatches for Args {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let command = Command::from_arg_matches(matches)?;
        let (_, own) = matches.subcommand().expect("a command was just read from it");
        Ok(Self { jvm: own.get_one(JVM).cloned().unwrap_or_default(), json: own.get_flag(JSON), command })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}
