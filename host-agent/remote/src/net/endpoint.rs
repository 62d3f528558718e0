//! The URL of a server that we dial.

use std::net::TcpStream;

use anyhow::{Context, Result, anyhow, ensure};
use url::{Host, Url};

use super::{Authorities, PATIENCE, Stream};

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub(crate) url: Url,
    is_secure: bool,
}

impl Endpoint {
    pub fn websocket(text: &str) -> Result<Self> {
        Self::parse(text, "ws", "wss")
    }

    pub fn http(text: &str) -> Result<Self> {
        Self::parse(text, "http", "https")
    }

    fn parse(text: &str, plain: &str, secure: &str) -> Result<Self> {
        let url = Url::parse(text).ok().filter(|url| [plain, secure].contains(&url.scheme()));
        let url = url.with_context(|| format!("write a URL that starts with {secure}:// or {plain}://"))?;
        let is_secure = url.scheme() == secure;
        ensure!(
            is_secure || url.host().is_some_and(|host| Self::is_loopback(&host)),
            "{plain}:// is only for loopback, since anyone on the way could read it; use {secure}://"
        );
        Ok(Self { url, is_secure })
    }

    pub(crate) fn is_loopback(host: &Host<&str>) -> bool {
        match *host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        }
    }

    pub(crate) fn dial(&self, authorities: &Authorities) -> Result<Stream> {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let tls = self.is_secure.then(|| authorities.connect(host)).transpose()?;
        let mut failure = anyhow!("{host} has no address");
        for address in self.url.socket_addrs(|| None)? {
            match TcpStream::connect_timeout(&address, PATIENCE) {
                Ok(tcp) => {
                    return Stream::open(tcp.into(), tls)
                        .map_err(|error| anyhow!(Authorities::explained(error)));
                }
                Err(error) => failure = error.into(),
            }
        }
        Err(failure)
    }
}

#[cfg(test)]
mod tests {
    use super::Endpoint;

    #[test]
    fn only_loopback_may_be_reached_in_the_clear() {
        for url in ["ws://127.0.0.1:1/ws", "ws://[::1]:1", "WS://LocalHost", "wss://relay.invalid"] {
            assert!(Endpoint::websocket(url).is_ok(), "{url}");
        }
        for url in ["ws://relay.invalid", "ws://localhost.invalid", "ws://localhost@relay.invalid"] {
            assert!(Endpoint::websocket(url).unwrap_err().to_string().contains("use wss://"), "{url}");
        }
        assert!(Endpoint::http("localhost:1").unwrap_err().to_string().contains("https://"));
    }
}
