//! Small helpers for text that plugins and operators supply.

use sandweft_model::problem::Printable;

const MAX_MESSAGE_BYTES: usize = 1000;

/// Makes a plugin's text safe for one line of a log.
pub(crate) fn printable(text: &str) -> String {
    let text = text.trim_end();
    let (kept, rest) = text.split_at(text.floor_char_boundary(MAX_MESSAGE_BYTES));
    format!("{}{}", Printable(kept), if rest.is_empty() { "" } else { "..." })
}

/// `*` in the pattern stands for any text.
pub(crate) fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    text.strip_prefix(start)
        .and_then(|text| text.strip_suffix(end))
        .and_then(|text| middle.split('*').try_fold(text, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

/// A size as an operator would write it.
pub(crate) fn size(bytes: u64) -> String {
    let units = [(30, "gb"), (20, "mb"), (10, "kb")];
    match units.into_iter().find(|(shift, _)| bytes > 0 && bytes.trailing_zeros() >= *shift) {
        Some((shift, unit)) => format!("{}{unit}", bytes >> shift),
        None => format!("{bytes} bytes"),
    }
}
