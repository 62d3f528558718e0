//! A mistake in the config, told in one line.

use std::fmt::{self, Write};

use crate::Origin;

/// Its `Display` is one line with no control characters: where, what, and the fix.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub origin: Option<Origin>,
    /// Whoever builds it leaves secrets out.
    pub message: String,
}

impl Problem {
    /// A problem that belongs to no one entry.
    pub fn new(message: impl Into<String>) -> Self {
        Self { origin: None, message: message.into() }
    }

    pub fn at(origin: &Origin, message: impl Into<String>) -> Self {
        Self { origin: Some(origin.clone()), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(origin) = &self.origin {
            write!(f, "{}: ", Printable(&origin.to_string()))?;
        }
        Printable(&self.message).fmt(f)
    }
}

impl std::error::Error for Problem {}

/// Shows someone else's text on a terminal or in a log, with whatever could break or reorder the line escaped.
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            let invisible =
                matches!(c, '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}');
            if c.is_control() || invisible { write!(f, "{}", c.escape_default()) } else { f.write_char(c) }
        })
    }
}

const MAX_QUOTED_CHARS: usize = 120;

/// `text` in backticks, cut to a length that suits a message.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// The candidate that `typed` most likely misspells, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    fn letters(text: &str) -> String {
        let letters = text.chars().filter(char::is_ascii_alphanumeric).take(MAX_QUOTED_CHARS);
        letters.map(|c| c.to_ascii_lowercase()).collect()
    }
    let typed = letters(typed);
    candidates
        .into_iter()
        // Lengths alone rule most out, at a fraction of the cost.
        .filter(|candidate| {
            candidate
                .bytes()
                .filter(u8::is_ascii_alphanumeric)
                .count()
                .min(MAX_QUOTED_CHARS)
                .abs_diff(typed.len())
                <= 3
        })
        .map(|candidate| (strsim::osa_distance(&typed, &letters(candidate)), candidate))
        .filter(|(distance, candidate)| *distance <= (candidate.len() / 4).clamp(1, 3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The fix for a word that is not one of `choices`: the nearest, or else all of them.
pub fn suggest(typed: &str, choices: &[&str]) -> String {
    match nearest(typed, choices.iter().copied()) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None => format!("use one of {}", choices.join(", ")),
    }
}
