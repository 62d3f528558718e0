//! `sandweft relay`

use std::process::ExitCode;

use anyhow::Result;
use sandweft_remote::{Relay, Site};

use super::{AGENT_TOKEN, Listening, announce, new_token};

/// Run a relay, through which people reach the JVMs whose `serve` dials in
#[derive(clap::Args)]
#[command(
    after_help = "Tokens are printed once, or taken from SANDWEFT_TOKEN, SANDWEFT_READ_TOKEN and SANDWEFT_AGENT_TOKEN."
)]
pub struct Args {
    /// For people and for agents; 0 picks a free one
    #[arg(long, default_value_t = 7777, value_name = "PORT")]
    http_port: u16,
    #[command(flatten)]
    listening: Listening,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let listener = self.listening.bind(self.http_port)?;
        let tokens = self.listening.tokens()?;
        let agent_token =
            self.listening.given_token(AGENT_TOKEN)?.map_or_else(|| new_token("agent token"), Ok)?;
        let relay = Relay::new(agent_token, &tokens)?;
        let site = Site { listener, tokens, hosts: self.listening.allow_host };
        announce("console", site.url())?;
        announce("tunnel", site.url().replacen("http", "ws", 1))?;
        site.relay(relay);
        loop {
            std::thread::park();
        }
    }
}
