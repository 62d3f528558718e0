//! The commands: one definition for the command line, the shell and anything else that takes their text.

use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use serde::{Deserialize, Serialize};

use super::{calls, complete, jobs, profiler, sysprop, words};

#[derive(Clone, Debug, Subcommand, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    /// Load the agent; with options, start profiling or change it
    Attach(Attach),
    /// Show the arguments, receiver, result or exception of each call
    Watch(calls::Watch),
    /// Show where the time of each call goes
    Trace(calls::Trace),
    /// Show who calls a method
    Stack(calls::Stack),
    /// Count calls and failures, with percentiles of their times, for each period
    Monitor(calls::Monitor),
    /// Record calls, and look at them later
    Tt(calls::TimeTunnel),
    /// Show system properties, or set one
    Sysprop(sysprop::Sysprop),
    /// Sample CPU time, wall-clock time, allocations or locks for a while
    Profiler(profiler::Profiler),
    /// List the commands that are running in the JVM
    Jobs,
    /// End a running command or background job
    Kill(jobs::Kill),
    /// End the commands that have woven classes, which takes their weaving out
    Reset(calls::Reset),
    /// End all commands, all profiling and all of the agent's threads
    Stop,
    #[command(hide = true)]
    Complete(complete::Complete),
    #[command(flatten)]
    #[serde(untagged)]
    Inspect(super::inspect::Inspect),
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Attach {
    /// Agent options, such as reporter=file,outputDir=profile. They replace those in force
    pub options: Option<String>,
}

#[derive(Parser)]
#[command(multicall = true, help_template = "{subcommands}")]
struct Line {
    #[command(subcommand)]
    command: Command,
}

impl Command {
    /// Reads a command as it is typed in the shell: without `sandweft` and the pid. Asking for help
    /// gives an error that holds the help, as is clap's way.
    pub fn parse(text: &str) -> Result<Self, clap::Error> {
        Self::parse_with(Line::command(), text)
    }

    /// For someone who may not use this machine's files: those that `retransform` names are taken to be empty.
    pub fn parse_without_reading_files(text: &str) -> Result<Self, clap::Error> {
        let unread = |_: &str| Ok::<_, String>(super::inspect::classes::Bytes(Vec::new()));
        let without_files =
            |command: clap::Command| command.mut_arg("files", |files| files.value_parser(unread));
        Self::parse_with(Line::command().mut_subcommand("retransform", without_files), text)
    }

    fn parse_with(definition: clap::Command, text: &str) -> Result<Self, clap::Error> {
        let invalid =
            |message: String| clap::Error::raw(clap::error::ErrorKind::InvalidValue, message + "\n");
        let words = words::split(text).map_err(invalid)?;
        if words.is_empty() {
            return Err(invalid("no command was given; `help` lists them".into()));
        }
        Ok(Line::from_arg_matches(&definition.try_get_matches_from(words)?)?.command)
    }

    /// True if it shows none of the application's values, runs none of its code and changes nothing.
    pub fn is_read_only(&self) -> bool {
        match self {
            Self::Jobs | Self::Complete(_) | Self::Profiler(_) => true,
            // Weaving changes the application's code, and a condition can read and call anything.
            Self::Watch(_)
            | Self::Trace(_)
            | Self::Stack(_)
            | Self::Monitor(_)
            | Self::Tt(_)
            | Self::Reset(_) => false,
            Self::Inspect(command) => command.is_read_only(),
            Self::Attach(_) | Self::Sysprop(_) | Self::Kill(_) | Self::Stop => false,
        }
    }

    /// What `jobs` shows: the name, and only such arguments as a read-only user may see.
    pub fn summary(&self) -> String {
        // The name is the tag that serde writes.
        let name = match serde_json::to_value(self) {
            Ok(serde_json::Value::String(name)) => name,
            Ok(serde_json::Value::Object(tagged)) => tagged.keys().cloned().collect(),
            _ => String::new(),
        };
        match self {
            Self::Watch(calls::Watch { methods, .. })
            | Self::Trace(calls::Trace { methods, .. })
            | Self::Stack(calls::Stack { methods, .. })
            | Self::Monitor(calls::Monitor { methods, .. }) => {
                format!("{name} {} {}", methods.class, methods.method)
            }
            Self::Tt(calls::TimeTunnel { class: Some(class), method: Some(method), .. }) => {
                format!("{name} -t {class} {method}")
            }
            _ => name,
        }
    }

    /// The file that it asks the JVM to write, if any.
    pub fn file_mut(&mut self) -> Option<&mut PathBuf> {
        match self {
            Self::Watch(calls::Watch { following, .. })
            | Self::Trace(calls::Trace { following, .. })
            | Self::Stack(calls::Stack { following, .. })
            | Self::Monitor(calls::Monitor { following, .. })
            | Self::Tt(calls::TimeTunnel { following, .. }) => following.background.as_mut(),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_sound() {
        Line::command().debug_assert();
    }

    #[test]
    fn text_becomes_a_command() {
        let command = Command::parse("sysprop a.b 'two words'").unwrap();
        assert!(matches!(&command, Command::Sysprop(set) if set.value.as_deref() == Some("two words")));
        assert_eq!((command.summary().as_str(), command.is_read_only()), ("sysprop", false));
        assert!(Command::parse("syspop").unwrap_err().to_string().contains("sysprop"));
        assert!(Command::parse(" ").is_err());
    }
}
