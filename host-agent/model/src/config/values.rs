//! Parsers for the values of options. An error says what to write, and never repeats the text.

use std::str::FromStr;
use std::time::Duration;

use log::LevelFilter;

use crate::entry::is_url;
use crate::problem::suggest;
use crate::units::{parse_duration, parse_size};

/// No option needs more, and a deadline this far off cannot overflow a clock.
const LONGEST: Duration = Duration::from_secs(365 * 86_400);

/// Which calls of a woven method are timed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// All of them, except that a hot method is timed on a sample of its calls.
    #[default]
    Auto,
    /// All of them.
    Exact,
}

impl FromStr for Timing {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(text, &[("auto", Self::Auto), ("exact", Self::Exact)])
    }
}

/// Finds the application's id in a class path or a JVM argument.
#[derive(Clone, Debug)]
pub struct AppIdRegex(fancy_regex::Regex);

impl AppIdRegex {
    pub const DEFAULT: &str = r"application_[\w_]+";

    /// The whole of the first match. A search that backtracks too far finds nothing.
    pub fn find(&self, text: &str) -> Option<String> {
        Some(self.0.find(text).ok()??.as_str().to_owned()).filter(|id| !id.is_empty())
    }
}

impl FromStr for AppIdRegex {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        fancy_regex::Regex::new(text).map(Self).map_err(|error| format!("not a regular expression: {error}"))
    }
}

impl PartialEq for AppIdRegex {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

pub(super) fn text(text: &str) -> Result<String, String> {
    Ok(text.into())
}

pub(super) fn folder(text: &str) -> Result<std::path::PathBuf, String> {
    local_path(text).map(Into::into)
}

pub(crate) fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
        Some((_, choice)) => Ok(*choice),
        None => Err(suggest(text, &choices.iter().map(|(name, _)| *name).collect::<Vec<_>>())),
    }
}

pub(super) fn log_level(text: &str) -> Result<LevelFilter, String> {
    use LevelFilter::{Debug, Error, Info, Off, Trace, Warn};
    let levels =
        [("off", Off), ("error", Error), ("warn", Warn), ("info", Info), ("debug", Debug), ("trace", Trace)];
    one_of(if text.eq_ignore_ascii_case("warning") { "warn" } else { text }, &levels)
}

pub(super) fn metric_interval(text: &str) -> Result<Duration, String> {
    duration_from(Duration::from_millis(50), text)
}

/// Zero turns sampling off.
pub(super) fn sample_interval(text: &str) -> Result<Option<Duration>, String> {
    if parse_duration(text)?.is_zero() { Ok(None) } else { positive_duration(text).map(Some) }
}

/// Zero turns sampling off.
pub(super) fn alloc_interval(text: &str) -> Result<Option<u32>, String> {
    match parse_size(text)? {
        0 => Ok(None),
        bytes @ 1024..=0x4000_0000 => Ok(Some(bytes as u32)),
        _ => Err("write from 1kb to 1gb, such as `512kb`; a bare number is bytes".into()),
    }
}

/// Zero turns it off, as for the other profiles.
pub(super) fn lock_threshold(text: &str) -> Result<Option<Duration>, String> {
    if parse_duration(text)?.is_zero() {
        Ok(None)
    } else {
        duration_from(Duration::from_micros(1), text).map(Some)
    }
}

pub(crate) fn positive_duration(text: &str) -> Result<Duration, String> {
    duration_from(Duration::from_millis(1), text)
}

fn duration_from(shortest: Duration, text: &str) -> Result<Duration, String> {
    match parse_duration(text)? {
        duration if duration < shortest => {
            Err(format!("the least is {shortest:?}, and a bare number is milliseconds"))
        }
        duration if duration > LONGEST => Err("the most is 365 days".into()),
        duration => Ok(duration),
    }
}

pub(super) fn config_location(text: &str) -> Result<String, String> {
    if is_url(text) {
        return Ok(text.into());
    }
    local_path(text).map_err(|_| "write a local path, or an http or https URL".into())
}

/// Refuses a URL, which would otherwise become a folder with a name such as `s3:`.
pub(crate) fn local_path(text: &str) -> Result<String, String> {
    let is_scheme = |start: &str| !start.contains('/');
    if text.split_once(":/").is_some_and(|(start, _)| is_scheme(start)) {
        Err("a URL cannot be used here; write a local path".into())
    } else if text.is_empty() {
        Err("write a local path".into())
    } else if text == "~" || text.starts_with("~/") {
        Err("only a shell knows `~`; write `${HOME}` or the whole path".into())
    } else {
        Ok(text.into())
    }
}
