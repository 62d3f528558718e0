//! Servers as operators name them.

use std::fmt;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Deserializer, de};

/// A host, a `HOST:PORT` or a URL, as the host reads it for a `connect` or `listen` grant.
///
/// It prints without its credentials, and no parsing error repeats the text.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    /// In lower case; none if it is not a URL.
    pub scheme: Option<String>,
    /// A URL's user and password, percent-decoded. Either may be empty.
    pub credentials: Option<(String, String)>,
    /// A name or an IP address, without brackets.
    pub host: String,
    /// The port that was written, or else that of an `http` or `https` URL.
    pub port: Option<u16>,
    /// The path and query; empty if there is none.
    pub path: String,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err("an address cannot hold spaces; in a URL, write %20");
        }
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest)) => (Some(scheme.to_ascii_lowercase()), rest),
            None => (None, text),
        };
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (credentials, server) = match authority.rsplit_once('@') {
            Some((credentials, server)) => {
                let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
                let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
                (Some((decode(user), decode(password))), server)
            }
            None => (None, authority),
        };
        let (host, port) = match server.rsplit_once(':') {
            // A colon in the host that no bracket closes belongs to a bare IPv6 address.
            Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
                (host, Some(port.parse().map_err(|_| "the port must be a number up to 65535")?))
            }
            _ => (server, None),
        };
        let host = host.trim_matches(['[', ']']);
        if host.is_empty() {
            return Err("the host is missing; write HOST, HOST:PORT or a URL");
        }
        let port = port.or(match scheme.as_deref() {
            Some("http") => Some(80),
            Some("https") => Some(443),
            _ => None,
        });
        Ok(Self { scheme, credentials, host: host.to_owned(), port, path: path.to_owned() })
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// `HOST:PORT`, or the host alone.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]", self.host)?,
            false => f.write_str(&self.host)?,
        }
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_hosts_ports_and_urls() {
        for (text, shown, path) in [
            ("db", "db", ""),
            (" db:1 ", "db:1", ""),
            ("::1", "[::1]", ""),
            ("[::1]", "[::1]", ""),
            ("[fe80::1]:9092", "[fe80::1]:9092", ""),
            ("HTTPS://db/a?b=c@d", "db:443", "/a?b=c@d"),
            ("redis://:secret@db/2", "db", "/2"),
        ] {
            let address: Address = text.parse().unwrap();
            assert_eq!((address.to_string().as_str(), address.path.as_str()), (shown, path), "{text}");
        }
        let address: Address = "redis://me:p%2Fw@d@db:1".parse().unwrap();
        assert_eq!(address.credentials, Some(("me".into(), "p/w@d".into())));
    }

    #[test]
    fn refuses_what_names_no_server() {
        for text in ["", ":80", "db:http", "db:70000", "http://", "http://a/b\r\nX: y"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
