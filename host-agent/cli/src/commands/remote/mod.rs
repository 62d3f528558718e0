//! `sandweft serve` and `sandweft relay`, and what they share.

pub mod relay;
pub mod serve;

use std::io::{self, Write};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use anyhow::Result;
use sandweft_remote::{Identity, Listener, Token, Tokens};

const AGENT_TOKEN: &str = "SANDWEFT_AGENT_TOKEN";

#[derive(clap::Args)]
struct Listening {
    /// The address to listen on. Any but loopback needs TLS
    #[arg(long, default_value = "127.0.0.1", value_name = "IP")]
    target_ip: IpAddr,
    /// The certificate chain, in PEM, which turns TLS on for every port
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its private key [default: in the certificate's file]
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Also answer to this host name, such as a proxy's; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

impl Listening {
    fn bind(&self, port: u16) -> Result<Listener> {
        let identity =
            self.tls_cert.as_ref().map(|chain| Identity::load(chain, self.tls_key.as_ref().unwrap_or(chain)));
        Listener::bind(SocketAddr::new(self.target_ip, port), identity.transpose()?)
    }

    fn given_token(&self, variable: &str) -> Result<Option<Token>> {
        Token::from_environment(variable, !self.target_ip.is_loopback() || !self.allow_host.is_empty())
    }

    /// Someone who gives a token wants none printed, so a read-only one is then not made up.
    fn tokens(&self) -> Result<Tokens> {
        match (self.given_token("SANDWEFT_TOKEN")?, self.given_token("SANDWEFT_READ_TOKEN")?) {
            (Some(full), read_only) => Tokens::new(full, read_only),
            (None, Some(read_only)) => Tokens::new(new_token("token")?, Some(read_only)),
            (None, None) => Tokens::new(new_token("token")?, Some(new_token("read-only token")?)),
        }
    }
}

fn new_token(label: &str) -> io::Result<Token> {
    let token = Token::generate();
    announce(label, &token).map(|()| token)
}

fn announce(label: &str, value: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{label}: {value}")
}
