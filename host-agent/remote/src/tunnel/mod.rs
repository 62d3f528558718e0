//! The tunnel: one WebSocket from each JVM's `serve` to a relay, which carries API calls and their answers.
//!
//! Sessions live beside the JVM, so the relay holds nothing that a restart could lose.

mod agent;
mod link;
mod relay;

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::{Deserialize, Serialize};

pub use self::agent::{Tunnel, TunnelEvent};
pub use self::relay::Relay;
use crate::access::Caller;
use crate::http::Answer;

const PROTOCOL: &str = "sandweft-tunnel.1";
const MAX_ID_LENGTH: usize = 128;

/// A JVM's name at a relay, which is safe in a URL, a header and a log.
#[derive(Clone, Debug)]
pub struct AgentId(String);

impl FromStr for AgentId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.chars().all(|next| next.is_ascii_alphanumeric() || "-_.:@".contains(next));
        if is_plain && text.len() <= MAX_ID_LENGTH {
            return Ok(Self(text.into()));
        }
        Err(format!(
            "an id is a letter or digit, then more of them or any of -_.:@, up to {MAX_ID_LENGTH} in all"
        ))
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum ToAgent {
    Call {
        number: u64,
        caller: Caller,
        body: String,
    },
    /// The caller has left.
    Cancel {
        number: u64,
    },
}

#[derive(Serialize, Deserialize)]
struct ToRelay {
    number: u64,
    answer: Answer,
}

/// RFC 6455, section 4.2.2.
fn accept_key(key: &str) -> String {
    let salted = format!("{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
    BASE64_STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, salted.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_handshake_agrees_with_the_rfcs_example() {
        assert_eq!(accept_key("dGhlIHNhbXBsZSBub25jZQ=="), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    }

    #[test]
    fn an_id_is_one_plain_step_of_a_path() {
        assert!("shop-1.eu:42".parse::<AgentId>().is_ok());
        assert!(
            ["", "..", "a/b", "a\r\nb", "é", &"a".repeat(129)]
                .iter()
                .all(|id| id.parse::<AgentId>().is_err())
        );
    }
}
