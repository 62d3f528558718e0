//! The `config-provider` world.

use std::{fmt, io};

use serde::de::DeserializeOwned;

/// Turns a file, or anything else, into the agent's options.
pub trait ConfigProvider {
    /// Its own options; see [`options`](crate::options). Use `()` for none.
    type Options: DeserializeOwned;

    /// `text` is the content of `configFile`, if that is set. The application waits for the answer.
    fn provide(options: Self::Options, text: Option<&str>) -> Result<Provided, Problem>;
}

/// What a provider found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provided {
    /// The options to apply.
    pub entries: Vec<Entry>,
    /// Parts that were left out. At start-up the rest applies; a reload is refused.
    pub problems: Vec<Problem>,
}

impl FromIterator<Entry> for Provided {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect(), problems: Vec::new() }
    }
}

/// One option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The tag whose `override` section holds it; none for the root.
    pub section: Option<String>,
    /// Nested names are joined with dots.
    pub key: String,
    /// Its values, in order.
    pub values: Vec<String>,
    /// The line of the key, from 1; 0 if there is none.
    pub line: u32,
}

impl Entry {
    /// An entry of the root with one value.
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { section: None, key: key.into(), values: vec![value.into()], line: 0 }
    }
}

/// Something that could not be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The cause and the fix.
    pub message: String,
    /// As in [`Entry`].
    pub line: u32,
}

impl Problem {
    /// A problem that belongs to no line.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::at(0, message)
    }

    /// A problem on one line of the text.
    pub fn at(line: u32, message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), line }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}

impl From<crate::Failure> for Problem {
    fn from(failure: crate::Failure) -> Self {
        Self::new(failure)
    }
}

impl From<serde_json::Error> for Problem {
    fn from(error: serde_json::Error) -> Self {
        Self::at(error.line() as u32, error)
    }
}

/// Makes a [`ConfigProvider`] the plugin of this crate. The second argument is its manifest, as JSON text.
#[macro_export]
macro_rules! config_provider {
    ($provider:ty) => {
        $crate::config_provider!($provider, "{}");
    };
    ($provider:ty, $manifest:expr $(,)?) => {
        $crate::__manifest!($provider, $manifest);

        #[cfg(target_family = "wasm")]
        const _: () = {
            type Exports = $crate::sys::provider::Exports<$provider>;
            $crate::sys::provider::bindings::export_provider!(Exports);
        };
    };
}
