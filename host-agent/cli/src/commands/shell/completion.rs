//! Completes commands and their flags from their definition, and classes and methods from the JVM.

use clap::Subcommand;
use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};
use sandweft_client::Client;
use sandweft_model::control::complete::Complete;
use sandweft_model::control::{Command, Reply};
use sandweft_model::problem::Printable;

pub struct Completion<'a>(pub &'a Client);

impl Helper for Completion<'_> {}
impl Highlighter for Completion<'_> {}
impl Validator for Completion<'_> {}

impl Hinter for Completion<'_> {
    type Hint = String;
}

impl Completer for Completion<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let (before, prefix) = line[..cursor].rsplit_once(' ').unwrap_or(("", &line[..cursor]));
        let names = candidates(before, prefix, |question| {
            let mut replies = self.0.run(Command::Complete(question)).into_iter().flatten();
            match replies.next() {
                Some(Reply::Completions(completions)) => completions.names,
                _ => Vec::new(),
            }
        });
        let finished =
            |name: &String| format!("{}{}", Printable(name), if name.ends_with('.') { "" } else { " " });
        Ok((
            cursor - prefix.len(),
            names.iter().filter(|name| name.starts_with(prefix)).map(finished).collect(),
        ))
    }
}

/// An argument whose id starts with `class` is a class, and one that starts with `method` a method of it.
fn candidates(before: &str, prefix: &str, ask: impl FnOnce(Complete) -> Vec<String>) -> Vec<String> {
    let mut all = Command::augment_subcommands(clap::Command::default());
    all.build();
    let mut words = before.split_whitespace();
    let Some(name) = words.next().filter(|&name| name != "help") else {
        let shown = all.get_subcommands().filter(|command| !command.is_hide_set());
        return shown
            .map(clap::Command::get_name)
            .chain(["version", "history", "cls", "quit"])
            .map(String::from)
            .collect();
    };
    let Some(command) = all.find_subcommand(name) else { return Vec::new() };
    if prefix.starts_with('-') {
        return command.get_arguments().filter_map(|flag| Some(format!("--{}", flag.get_long()?))).collect();
    }

    let takes_value = |word: &str| {
        let is_named = |flag: &clap::Arg| {
            flag.get_long().is_some_and(|long| word == format!("--{long}"))
                || flag.get_short().is_some_and(|short| word == format!("-{short}"))
        };
        command.get_arguments().any(|flag| is_named(flag) && flag.get_action().takes_values())
    };
    let mut given = Vec::new();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            given.push(word);
        } else if takes_value(word) && words.next().is_none() {
            return Vec::new();
        }
    }
    let of_class = match command.get_positionals().nth(given.len()).map(|argument| argument.get_id().as_str())
    {
        Some(id) if id.starts_with("class") => None,
        Some(id) if id.starts_with("method") => {
            given.last().map(|class| class.trim_matches(['\'', '"']).into())
        }
        _ => return Vec::new(),
    };
    ask(Complete { prefix: prefix.into(), of_class })
}

#[cfg(test)]
mod tests {
    use super::candidates;

    #[test]
    fn the_position_decides_what_is_offered() {
        let offered =
            |before, prefix| candidates(before, prefix, |asked| vec![format!("{:?}", asked.of_class)]);
        assert!(offered("", "wa").contains(&"watch".into()) && !offered("", "").contains(&"complete".into()));
        assert!(offered("trace", "--d").contains(&"--depth".into()));
        assert_eq!(offered("watch -n 5 -b", "a."), ["None"]);
        assert_eq!(offered("tt -t a.B -x 2", ""), [r#"Some("a.B")"#]);
        assert!(offered("watch a.B m", "").is_empty() && offered("watch -n", "").is_empty());
    }
}
