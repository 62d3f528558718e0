//! One setting as it was written, before it is checked.

use std::fmt;

use crate::secrets::redact_argument;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The tag of the `override` section that holds it, if any.
    pub section: Option<String>,
    /// Nested keys are joined with dots.
    pub key: String,
    pub values: Vec<String>,
    pub origin: Origin,
}

impl Entry {
    /// An entry of the option string.
    pub fn option(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { section: None, key: key.into(), values: vec![value.into()], origin: Origin::OptionString }
    }

    /// An entry of the option string whose value is a path or the like, in which `${` means nothing.
    pub fn literal(key: impl Into<String>, value: &str) -> Self {
        Self::option(key, literal(value))
    }
}

/// Keeps variables in `text` from being expanded.
pub fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

/// Where an entry was written, which also decides what it may set.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    OptionString,
    /// `path` is the path or URL that `configFile` gave. Lines count from 1.
    File {
        path: String,
        line: Option<u32>,
    },
    /// A provider that has no file, by its short name or its key under `plugins`.
    Provider {
        name: String,
    },
}

impl Origin {
    /// Whether anyone on the network path could have written the entry.
    pub fn is_plain_http(&self) -> bool {
        matches!(self, Self::File { path, .. } if has_scheme(path, "http://"))
    }

    /// Whether both come from one option string, file or provider.
    pub(crate) fn same_source(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { path: left, .. }, Self::File { path: right, .. }) => left == right,
            _ => self == other,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OptionString => f.write_str("options"),
            Self::File { path, line: Some(line) } => write!(f, "{}:{line}", redact_argument(path)),
            Self::File { path, line: None } => f.write_str(&redact_argument(path)),
            Self::Provider { name } => write!(f, "config provider {name}"),
        }
    }
}

/// Whether a `configFile` is fetched rather than read.
pub fn is_url(location: &str) -> bool {
    has_scheme(location, "http://") || has_scheme(location, "https://")
}

fn has_scheme(location: &str, scheme: &str) -> bool {
    location.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
}
