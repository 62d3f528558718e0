//! `sandweft shell`

mod completion;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use sandweft_model::control::Command;

use self::completion::Completion;
use super::diagnose::{attach, execute, find, state_folder};
use crate::terminal::say;

const HISTORY_LINES: usize = 1000;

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
            match Command::parse(&line) {
                Ok(command) => {
                    let is_last = matches!(command, Command::Stop);
                    let code = execute(&client, command, self.json);
                    has_failed |= !matches!(code.map_err(|error| say(format_args!("{error:#}"))), Ok(0));
                    if is_last {
                        break;
                    }
                }
                Err(help) if !help.use_stderr() && !self.json => help.print()?,
                Err(mistake) => {
                    has_failed |= mistake.use_stderr();
                    write!(io::stderr(), "{mistake}")?;
                }
            }
        }
        Ok(if has_failed && !is_typed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
