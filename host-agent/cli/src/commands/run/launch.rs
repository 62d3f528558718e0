//! Puts the agent on a command line.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use sandweft_model::secrets::redact_argument;
use sandweft_model::{Entry, options};

use crate::terminal::say;

/// Every JVM reads its options from this variable too.
const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// JDK 8 ignores that variable, in silence, if it has more bytes.
const JDK_8_LIMIT: usize = 1023;
/// A shorter `key=value` would gain little by having a variable.
const LONG_PAIR: usize = 40;

/// `words` with the agent loaded: by a flag for `java` itself, and through the environment for anything else.
pub fn command(words: &[OsString], library: &Path, entries: &[Entry]) -> anyhow::Result<Command> {
    let library = library.to_str().filter(|path| !path.contains('='));
    let library =
        library.context("the JVM cannot load the agent from a path that has `=` or is not UTF-8; move it")?;
    let mut command = Command::new(&words[0]);
    let flag = |entries: &[Entry]| format!("-agentpath:{library}={}", options::format(entries));
    let mut entries = entries.to_vec();
    // Anyone can read a command line, and the JVM prints JAVA_TOOL_OPTIONS.
    move_to_environment(&mut entries, &mut command, |pair| redact_argument(pair) != pair);
    let mut tool_options = env::var_os(TOOL_OPTIONS).unwrap_or_default();
    ensure!(
        !tool_options.to_string_lossy().contains("libsandweft"),
        "{TOOL_OPTIONS} already loads the agent; unset it, or run the program without `sandweft run`"
    );
    if Path::new(&words[0]).file_name().is_some_and(|name| name == "java") {
        command.arg(flag(&entries));
    } else {
        if !tool_options.is_empty() {
            tool_options.push(" ");
        }
        let is_too_long = |entries: &[Entry]| tool_options.len() + quoted(&flag(entries)).len() > JDK_8_LIMIT;
        if is_too_long(&entries) {
            move_to_environment(&mut entries, &mut command, |pair| pair.len() > LONG_PAIR);
        }
        if is_too_long(&entries) {
            say(format_args!(
                "JDK 8 ignores so long a {TOOL_OPTIONS}; for it, put the options in a configFile"
            ));
        }
        tool_options.push(quoted(&flag(&entries)));
        command.env(TOOL_OPTIONS, tool_options);
    }
    command.args(&words[1..]);
    Ok(command)
}

/// Replaces the value of each `key=value` that is `chosen` with a variable, which the agent expands.
fn move_to_environment(entries: &mut [Entry], command: &mut Command, chosen: impl Fn(&str) -> bool) {
    for (index, Entry { key, values, .. }) in entries.iter_mut().enumerate() {
        // A variable's value is not expanded again.
        if !values[0].contains("${") && chosen(&format!("{key}={}", values[0])) {
            let variable = format!("SANDWEFT_{index}");
            command.env(&variable, std::mem::replace(&mut values[0], format!("${{{variable}}}")));
        }
    }
}

/// HotSpot splits the variable at spaces outside quotes, and knows no escapes.
fn quoted(flag: &str) -> String {
    if flag.contains(|c: char| c.is_whitespace() || matches!(c, '"' | '\'')) {
        format!("'{}'", flag.replace('\'', r#"'"'"'"#))
    } else {
        flag.into()
    }
}
