//! `sandweft shell`

mod completion;
mod grep;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use sandweft_client::Client;
use sandweft_model::control::Command;
use sandweft_model::control::words::{self, Redirection, Split};
use sandweft_model::problem::Printable;

use self::completion::Completion;
use self::grep::{Grep, Pipe};
use super::diagnose::{attach, execute, find, state_folder};
use crate::terminal::say;

const HISTORY_LINES: usize = 1000;
const OWN_HELP: &str = "
The shell also has `version`, `history`, `cls` and `quit`. `help COMMAND` has flags and examples.
A command may end in `| grep PATTERN`, in `> FILE`, or for a background job in `> FILE &`.
";

/// Run commands in one JVM, with history and completion; or a script of them from stdin
#[derive(clap::Args)]
pub struct Args {
    /// A pid, or a main class or jar that `ps` shows
    jvm: String,
    /// Print each result as one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Args {
    /// A script fails if any of its commands did.
    pub fn run(self) -> Result<ExitCode> {
        let client = find(&self.jvm)?;
        attach(&client)?;
        let config = Config::builder().max_history_size(HISTORY_LINES)?.history_ignore_space(true);
        let mut editor: Editor<_, FileHistory> =
            Editor::with_config(config.completion_type(CompletionType::List).build())?;
        editor.set_helper(Some(Completion(&client)));
        let is_typed = io::stdin().is_terminal();
        let history = state_folder().map(|folder| folder.join("history")).filter(|_| is_typed);
        // History is a comfort: the shell works without it.
        history.iter().for_each(|file| drop(editor.load_history(file)));
        let prompt = if is_typed { format!("sandweft {}> ", client.pid()) } else { String::new() };

        let mut has_failed = false;
        loop {
            let line = match editor.readline(&prompt) {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => break,
                Err(error) => return Err(error.into()),
            };
            match line.trim_start_matches('\u{feff}').trim() {
                "quit" | "exit" => break,
                comment if comment.is_empty() || comment.starts_with('#') => continue,
                _ => editor.add_history_entry(&line)?,
            };
            history.iter().for_each(|file| drop(editor.append_history(file)));
            let outcome = match line.trim() {
                "cls" | "clear" => editor.clear_screen().map(|()| Outcome::Succeeded).map_err(Into::into),
                _ => obey(&client, &line, self.json, editor.history()),
            };
            match outcome.unwrap_or_else(complain) {
                Outcome::Succeeded => {}
                Outcome::Failed => has_failed = true,
                Outcome::Stopped { has_failed: in_stopping } => {
                    has_failed |= in_stopping;
                    break;
                }
            }
        }
        Ok(if has_failed && !is_typed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

enum Outcome {
    Succeeded,
    Failed,
    Stopped { has_failed: bool },
}

fn obey(client: &Client, line: &str, json: bool, history: &FileHistory) -> Result<Outcome> {
    let Split { command, filters, redirection } = words::split(line).map_err(anyhow::Error::msg)?;
    let filters = filters.iter().map(|words| Grep::new(words)).collect::<Result<Vec<_>>>()?;
    let is_screen = filters.is_empty() && redirection.is_none() && io::stdout().is_terminal();
    let command = match command.join(" ").as_str() {
        "history" => Err(history.iter().map(|line| format!("{}\n", Printable(line))).collect()),
        name => match Command::from_words(command) {
            Ok(command) => Ok(command),
            Err(help) if !help.use_stderr() => {
                let help = help.to_string();
                Err(help.trim_start_matches("error: ").to_owned()
                    + if name == "help" { OWN_HELP } else { "" })
            }
            Err(mistake) => return Err(mistake.into()),
        },
    };
    let out: Box<dyn Write> = match redirection {
        Some(redirection) => Box::new(open(&redirection)?),
        // With --json, stdout holds nothing else.
        None if json && command.is_err() => Box::new(io::stderr()),
        None => Box::new(io::stdout()),
    };
    let (is_stop, mut pipe) = (matches!(command, Ok(Command::Stop)), Pipe { filters, out });
    let code = match command {
        Ok(command) => execute(client, command, json, &mut pipe, is_screen),
        Err(text) => pipe.write_all(text.as_bytes()).map(|()| 0).map_err(Into::into),
    };
    let is_closed =
        |error: &anyhow::Error| error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe);
    let has_failed = code.or_else(|error| if is_closed(&error) { Ok(0) } else { Err(error) })? != 0;
    pipe.finish()?;
    Ok(match (is_stop, has_failed) {
        (true, _) => Outcome::Stopped { has_failed },
        (_, true) => Outcome::Failed,
        _ => Outcome::Succeeded,
    })
}

/// A new file is private, as results hold the application's values.
fn open(Redirection { file, appends }: &Redirection) -> Result<File> {
    let opened =
        File::options().create(true).write(true).append(*appends).truncate(!appends).mode(0o600).open(file);
    opened.with_context(|| format!("cannot write {}", file.display()))
}

fn complain(error: anyhow::Error) -> Outcome {
    match error.downcast_ref::<clap::Error>() {
        Some(usage) => drop(write!(io::stderr(), "{usage}")),
        None => say(format_args!("{error:#}")),
    }
    Outcome::Failed
}
