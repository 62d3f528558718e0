//! Tokens, and what each allows.

use std::{env, fmt};

use anyhow::{Result, ensure};
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

/// For a token that can be guessed at from another machine.
const MIN_EXPOSED_LENGTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Access {
    ReadOnly,
    Full,
}

/// Someone who has shown a token.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Caller {
    pub access: Access,
    /// Their address, and the way they came.
    pub client: String,
}

#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn generate() -> Self {
        Self(unguessable())
    }

    /// None if the variable is unset or blank.
    pub fn from_environment(variable: &str, is_exposed: bool) -> Result<Option<Self>> {
        let value = env::var_os(variable).unwrap_or_default();
        let value = value.to_string_lossy();
        let text = value.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            return Ok(None);
        }
        ensure!(
            text.bytes().all(|byte| byte.is_ascii_graphic()),
            "{variable} may hold only ASCII letters, digits and punctuation"
        );
        ensure!(
            !is_exposed || text.len() >= MIN_EXPOSED_LENGTH,
            "{variable} is too easy to guess; beyond loopback it needs at least {MIN_EXPOSED_LENGTH} characters"
        );
        Ok(Some(Self(text.into())))
    }

    pub(crate) fn matches(&self, shown: &str) -> bool {
        self.0.as_bytes().ct_eq(shown.as_bytes()).into()
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Those that people use.
#[derive(Clone)]
pub struct Tokens {
    full: Token,
    read_only: Option<Token>,
}

impl Tokens {
    pub fn new(full: Token, read_only: Option<Token>) -> Result<Self> {
        ensure!(
            !read_only.as_ref().is_some_and(|token| token.matches(&full.0)),
            "the read-only token must differ from the full one"
        );
        Ok(Self { full, read_only })
    }

    pub(crate) fn access(&self, shown: &str) -> Option<Access> {
        let is_read_only = self.read_only.as_ref().is_some_and(|token| token.matches(shown));
        if self.full.matches(shown) { Some(Access::Full) } else { is_read_only.then_some(Access::ReadOnly) }
    }
}

pub(crate) fn random_bytes() -> [u8; 16] {
    let mut bytes = [0; 16];
    SystemRandom::new().fill(&mut bytes).expect("the kernel gives random bytes");
    bytes
}

pub(crate) fn unguessable() -> String {
    hex::encode(random_bytes())
}
