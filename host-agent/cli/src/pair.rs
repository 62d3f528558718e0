//! The `KEY=VALUE` of a flag such as `--set`.

use anyhow::Context;
use sandweft_model::problem::quote;
use sandweft_model::secrets::redact_argument;

pub struct Pair<'a> {
    pub key: &'a str,
    pub value: &'a str,
}

impl<'a> Pair<'a> {
    /// Not a clap parser, whose errors would repeat a secret.
    pub fn parse(flag: &str, text: &'a str) -> anyhow::Result<Self> {
        let (key, value) = text
            .split_once('=')
            .with_context(|| format!("{flag} {}: write KEY=VALUE", quote(&redact_argument(text))))?;
        Ok(Self { key: key.trim(), value: value.trim() })
    }
}
