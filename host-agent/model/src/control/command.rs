//! The commands: one definition for the command line, the shell and anything else that takes their text.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use serde::{Deserialize, Serialize};

use super::{VERSION, calls, complete, examples, jobs, profiler, sysprop, words};

#[derive(Clone, Debug, Subcommand, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    /// Load the agent; with options, start profiling or change it
    Attach(Attach),
    /// Show the arguments, receiver, result or exception of each call
    #[command(after_help = examples(&["shop.Cart add '{params, returnObj}' -x 2", "shop.Cart add 'params[0].id' '#cost > 100' -n 5", "shop.Cart '*' '{params, throwExp}' -e"]))]
    Watch(calls::Watch),
    /// Show where the time of each call goes
    #[command(after_help = examples(&["shop.Cart total '#cost > 100' --depth 3", "shop.Cart total -p 'shop.db.*'"]))]
    Trace(calls::Trace),
    /// Show who calls a method
    #[command(after_help = examples(&["shop.Cart add 'params[0].id == 7' -n 1"]))]
    Stack(calls::Stack),
    /// Count calls and failures, with percentiles of their times, for each period
    #[command(after_help = examples(&["'shop.*Service' '*' -c 5"]))]
    Monitor(calls::Monitor),
    /// Record calls, and look at them later
    #[command(after_help = examples(&["-t shop.Cart add -n 20", "-s 'isThrow' -w 'params[0]'", "-i 1000"]))]
    Tt(calls::TimeTunnel),
    /// Show system properties, or set one
    Sysprop(sysprop::Sysprop),
    /// Sample CPU time, wall-clock time, allocations or locks for a while
    #[command(after_help = examples(&["-d 30 -o flame.html", "start -k wall -t", "stop -o flame.html"]))]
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

/// Arthas's commands that have no namesake here, and what does their job.
const ABSENT: &[(&[&str], &str)] = &[
    (&["options"], "each command has its own flags, and the JDK's classes need no switch"),
    (
        &["fg", "bg"],
        "a job that ends in `> FILE &` writes to that file; `jobs` lists them, and `kill` ends one",
    ),
    (&["mc", "redefine"], "compile with javac, and give the class file to `retransform`"),
    (&["line"], "`watch` shows a method's arguments and result, and `trace` the lines of its calls"),
    (&["mbean"], "`vmtool` reaches the object behind a bean, and `ognl` any getter"),
    (&["jfr"], "use `profiler`, or the JDK's `jcmd PID JFR.start`"),
    (&["perfcounter"], "use `jvm` and `memory`, or the JDK's `jcmd PID PerfCounter.print`"),
];

fn invalid(message: String) -> clap::Error {
    clap::Error::raw(ErrorKind::InvalidValue, message + "\n")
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

    /// For the shell, which takes pipes and files off the line first.
    pub fn from_words(words: Vec<String>) -> Result<Self, clap::Error> {
        Self::from_words_with(Line::command(), words)
    }

    fn parse_with(definition: clap::Command, text: &str) -> Result<Self, clap::Error> {
        let line = words::split(text).map_err(invalid)?;
        if !line.filters.is_empty() || line.redirection.is_some() {
            return Err(invalid(
                "only `sandweft shell` has `|` and `> FILE`; put an expression in quotes".into(),
            ));
        }
        Self::from_words_with(definition, line.command)
    }

    fn from_words_with(definition: clap::Command, words: Vec<String>) -> Result<Self, clap::Error> {
        match words.first().map(String::as_str) {
            None => Err(invalid("no command was given; `help` lists them".into())),
            // The agent takes commands from its own version only.
            Some("version") => {
                Err(clap::Error::raw(ErrorKind::DisplayVersion, format!("sandweft {VERSION}\n")))
            }
            Some(name) if let Some((_, instead)) = ABSENT.iter().find(|(names, _)| names.contains(&name)) => {
                Err(invalid(format!("there is no `{name}`; {instead}")))
            }
            Some(_) => Ok(Line::from_arg_matches(&definition.try_get_matches_from(words)?)?.command),
        }
    }

    /// True if it shows none of the application's values, runs none of its code and changes nothing.
    pub fn is_read_only(&self) -> bool {
        match self {
            Self::Jobs | Self::Complete(_) => true,
            Self::Profiler(profiler) => profiler.is_read_only(),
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
            Self::Profiler(profiler::Profiler { action: Some(profiler::Action::Start), .. }) => {
                format!("{name} start")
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

    #[test]
    fn a_read_only_user_may_take_only_light_profiles() {
        let is_read_only =
            |flags: &&str| Command::parse(&format!("profiler {flags}")).unwrap().is_read_only();
        assert!(["", "-d 5 -k wall -t", "status"].iter().all(is_read_only));
        assert!(!["-i 1", "-k lock", "start", "stop"].iter().any(is_read_only));
    }
}
