//! What the records say, in plain words.

mod change;
mod fleet;
mod losses;
mod memory;
mod probes;
mod time;

use std::fmt;

use sandweft_model::problem::Printable;
use serde::Serialize;

use crate::jvm::Jvm;
use crate::run::Run;

/// Stands on both sides of a name. Names cannot hold it, as their control characters are escaped.
const CODE_MARK: char = '\u{1}';
const MOST_NAME_CHARS: usize = 160;
const MOST_LISTED: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    /// Something failed, or is about to.
    Problem,
    /// Something is worth changing.
    Advice,
    Fact,
    Fine,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    topic: &'static str,
    title: String,
    detail: String,
    /// The section with the evidence; for a profile, `profile-` and its kind.
    section: &'static str,
    /// What to search the profile for.
    search: Option<String>,
}

impl Finding {
    fn new(level: Level, topic: &'static str, section: &'static str, title: String, detail: String) -> Self {
        Self { level, topic, title, detail, section, search: None }
    }

    fn searching(self, frame: &str) -> Self {
        Self { search: Some(frame.into()), ..self }
    }
}

/// Its title, as one line that is safe for a terminal.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.title.replace(CODE_MARK, "")).fmt(f)
    }
}

pub fn of(run: &Run, baseline: Option<&Run>) -> Vec<Finding> {
    let changes = baseline.map(|baseline| change::findings(run, baseline)).unwrap_or_default();
    let mut findings: Vec<_> =
        [fleet::findings, time::findings, probes::findings, memory::findings, losses::findings]
            .iter()
            .flat_map(|findings| findings(run))
            .collect();
    findings.sort_by_key(|finding| finding.level);
    // Whoever asks for a comparison wants that first.
    changes.into_iter().chain(findings).collect()
}

/// A name, which the page sets apart. A long one loses its middle.
fn code(name: &str) -> String {
    let mut chars: Vec<char> = name.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    if chars.len() > MOST_NAME_CHARS {
        chars.splice(MOST_NAME_CHARS / 2..chars.len() - MOST_NAME_CHARS / 2, ['…']);
    }
    format!("{CODE_MARK}{}{CODE_MARK}", Printable(&String::from_iter(chars)))
}

/// `a, b and c`, or `a, b, c, d and 5 more`.
fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<_> = items.into_iter().collect();
    if items.len() > MOST_LISTED + 1 {
        let rest = items.split_off(MOST_LISTED);
        items.push(format!("{} more", rest.len()));
    }
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// What to call these JVMs in the middle of a sentence.
fn named(run: &Run, jvms: &[&Jvm]) -> String {
    let name = |jvm: &&Jvm| match &*jvm.label {
        _ if run.jvms.len() == 1 => "the JVM".into(),
        "driver" => "the driver".into(),
        label => Printable(label).to_string(),
    };
    listed(jvms.iter().map(name))
}

fn capitalised(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}
