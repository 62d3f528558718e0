//! Typed options, through serde.
//!
//! The host gives a plugin keys, each with a list of strings. Derive `Deserialize` for a struct and
//! its fields are read from them:
//!
//! | Field type | What it takes |
//! |---|---|
//! | `String`, a number, an enum | The last value. Numbers may hold `_`; enum variants match in any case |
//! | `bool` | `true`, `yes`, `on` or `1`; `false`, `no`, `off` or `0`; in any case |
//! | [`Size`] | `4096`, `64k`, `1.5 GB` |
//! | [`Interval`] | `250` (milliseconds), `5s`, `1.5m` |
//! | [`Address`](crate::net::Address) | `db`, `db:8086`, `https://db/path` |
//! | `Vec<T>` | Every value |
//! | [`CommaList<T>`] | Every value, split at commas |
//! | `Option<T>` | None if the key is missing or blank |
//!
//! Name a dotted key with `#[serde(rename = "server.port")]`.

mod deserializer;
mod units;

use std::fmt;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
pub use units::{Interval, Size};

/// Reads options from keys and their values.
pub fn parse<T: DeserializeOwned>(
    settings: impl IntoIterator<Item = (String, Vec<String>)>,
) -> Result<T, Error> {
    T::deserialize(deserializer::Settings::new(settings))
}

/// A list that may be written `a,b`, as a YAML list or as a repeated key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommaList<T>(pub Vec<T>);

impl<T> Default for CommaList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for CommaList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = Vec::<String>::deserialize(deserializer)?;
        let items = values.iter().flat_map(|value| value.split(',')).map(str::trim);
        let items = deserializer::Values(items.filter(|item| !item.is_empty()).map(str::to_owned).collect());
        Vec::deserialize(items).map(Self).map_err(de::Error::custom)
    }
}

/// What is wrong with an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }

    fn missing_field(key: &'static str) -> Self {
        Self(format!("the option {key} is required"))
    }

    fn unknown_variant(value: &str, expected: &'static [&'static str]) -> Self {
        Self(format!("`{value}` is not one of {}", expected.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Codec {
        Gzip,
    }

    #[derive(Debug, Default, PartialEq, serde::Deserialize)]
    #[serde(default)]
    struct Options {
        flag: bool,
        #[serde(rename = "db.port")]
        port: u16,
        name: Option<String>,
        rules: Vec<String>,
        ports: CommaList<u16>,
        size: Option<Size>,
        wait: Option<Interval>,
        codec: Option<Codec>,
    }

    fn read(settings: &[(&str, &[&str])]) -> Result<Options, Error> {
        parse(
            settings
                .iter()
                .map(|(key, values)| (key.to_string(), values.iter().map(|v| v.to_string()).collect())),
        )
    }

    #[test]
    fn reads_values_as_people_type_them() {
        let options = read(&[
            ("flag", &["Yes"]),
            ("db.port", &["1", " 8_086 "]),
            ("name", &[" "]),
            ("rules", &["a,b", "c"]),
            ("ports", &["1, 2,", "3"]),
            ("size", &["1.5 KB"]),
            ("wait", &["2m"]),
            ("codec", &["GZIP"]),
            ("unknown", &["x"]),
        ]);
        let expected = Options {
            flag: true,
            port: 8086,
            name: None,
            rules: vec!["a,b".into(), "c".into()],
            ports: CommaList(vec![1, 2, 3]),
            size: Some(Size(1536)),
            wait: Some(Interval(Duration::from_secs(120))),
            codec: Some(Codec::Gzip),
        };
        assert_eq!(options.unwrap(), expected);
    }

    #[test]
    fn errors_name_the_key_and_the_fix() {
        for (key, value, expected) in [
            ("flag", "maybe", "flag: `maybe` is neither true nor false"),
            ("db.port", "70000", "db.port: `70000` is not a whole number from 0 to 65535"),
            ("size", "-1", "size: `-1` is not a size; write it like 4096, 64kb or 1.5gb"),
            ("wait", "soon", "wait: `soon` is not a duration; write it like 250ms, 5s or 2m"),
            ("codec", "rar", "codec: `rar` is not one of gzip"),
        ] {
            assert_eq!(read(&[(key, &[value])]).unwrap_err().to_string(), expected);
        }
    }
}
