//! Puts the agent on a command line.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use sandweft_model::secrets::redact_argument;
use sandweft_model::{Entry, options};

use crate::library::LIBRARY;

/// Every JVM reads its options from this variable too.
const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

/// `words` with the agent loaded: by a flag for `java` itself, and through the environment for anything else.
pub fn command(words: &[OsString], library: &Path, entries: &[Entry]) -> anyhow::Result<Command> {
    let library = library.to_str().filter(|path| !path.contains('='));
    let library =
        library.context("the JVM cannot load the agent from a path that has `=` or is not UTF-8; move it")?;
    let mut command = Command::new(&words[0]);
    let entries = move_secrets_to_environment(entries, &mut command);
    let flag = format!("-agentpath:{library}={}", options::format(&entries));
    let mut tool_options = env::var_os(TOOL_OPTIONS).unwrap_or_default();
    ensure!(
        !tool_options.to_string_lossy().contains(LIBRARY),
        "{TOOL_OPTIONS} already loads the agent; unset it, or run the program without `sandweft run`"
    );
    if Path::new(&words[0]).file_name().is_some_and(|name| name == "java") {
        command.arg(flag);
    } else {
        if !tool_options.is_empty() {
            tool_options.push(" ");
        }
        tool_options.push(quoted(&flag));
        command.env(TOOL_OPTIONS, tool_options);
    }
    command.args(&words[1..]);
    Ok(command)
}

/// Anyone can read a command line, and the JVM prints `JAVA_TOOL_OPTIONS`.
fn move_secrets_to_environment(entries: &[Entry], command: &mut Command) -> Vec<Entry> {
    let hide = |(index, entry): (usize, &Entry)| {
        let value = &entry.values[0];
        let pair = format!("{}={value}", entry.key);
        if redact_argument(&pair) == pair || value.contains("${") {
            return entry.clone();
        }
        let variable = format!("SANDWEFT_SECRET_{index}");
        command.env(&variable, value);
        Entry::option(&entry.key, format!("${{{variable}}}"))
    };
    entries.iter().enumerate().map(hide).collect()
}

/// HotSpot splits the variable at spaces outside quotes, and knows no escapes.
fn quoted(flag: &str) -> String {
    if flag.contains(|c: char| c.is_whitespace() || matches!(c, '"' | '\'')) {
        format!("'{}'", flag.replace('\'', r#"'"'"'"#))
    } else {
        flag.into()
    }
}
