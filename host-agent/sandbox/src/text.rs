//! Small helpers for text that plugins and operators supply.

use sandweft_model::problem::Printable;

const MAX_MESSAGE_BYTES: usize = 1000;

/// Makes a plugin's text safe for one line of a log.
pub(crate) fn printable(text: &str) -> String {
    let text = text.trim_end();
    let (kept, rest) = text.split_at(text.floor_char_boundary(MAX_MESSAGE_BYTES));
    format!("{}{}", Printable(kept), if rest.is_empty() { "" } else { "..." })
}

/// A size as an operator would write it.
pub(crate) fn size(bytes: u64) -> String {
    let units = [(30, "gb"), (20, "mb"), (10, "kb")];
    match units.into_iter().find(|(shift, _)| bytes > 0 && bytes.trailing_zeros() >= *shift) {
        Some((shift, unit)) => format!("{}{unit}", bytes >> shift),
        None => format!("{bytes} bytes"),
    }
}
