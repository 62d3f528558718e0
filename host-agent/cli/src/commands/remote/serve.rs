//! `sandweft serve`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use sandweft_client::Client;
use sandweft_model::control::calls::parse_seconds;
use sandweft_model::control::{Command, Reply, Status};
use sandweft_remote::{
    AgentId, Audit, Authorities, Endpoint, Jvm, Running, Service, Site, Token, Tunnel, TunnelEvent, telnet,
};

use super::{AGENT_TOKEN, Listening, announce};
use crate::commands::diagnose::render::{Rendered, Text, render};
use crate::commands::diagnose::{attach, class_files, find, state_folder};
use crate::terminal::say;

const EXIT_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Offer one JVM's commands in a web console, an HTTP API and a telnet console, or through a relay
#[derive(clap::Args)]
#[command(after_help = "Tokens are printed once, or taken from SANDWEFT_TOKEN and SANDWEFT_READ_TOKEN.")]
pub struct Args {
    /// A pid, or a main class or jar that `ps` shows
    jvm: String,
    /// For the web console and the API; 0 picks a free one, and -1 turns them off
    #[arg(long, default_value_t = 8563, value_name = "PORT", allow_negative_numbers = true, value_parser = value_parser!(i32).range(-1..=65535))]
    http_port: i32,
    /// For the telnet console; 0 picks a free one, and -1 turns it off
    #[arg(long, default_value_t = 3658, value_name = "PORT", allow_negative_numbers = true, value_parser = value_parser!(i32).range(-1..=65535))]
    telnet_port: i32,
    #[command(flatten)]
    listening: Listening,
    /// Drop a client that sends nothing for this long, and end its command
    #[arg(long, default_value = "30m", value_name = "SECONDS", value_parser = parse_seconds)]
    session_timeout: Duration,
    /// Also dial this relay, such as wss://relay.example.com:7777, with SANDWEFT_AGENT_TOKEN
    #[arg(long, value_name = "URL", value_parser = Endpoint::websocket)]
    tunnel_server: Option<Endpoint>,
    /// This JVM's name at the relay [default: HOST-PID]
    #[arg(long, value_name = "NAME")]
    agent_id: Option<AgentId>,
    /// Post a record of each command to this URL
    #[arg(long, value_name = "URL", value_parser = Endpoint::http)]
    stat_url: Option<Endpoint>,
    /// Trust these certificates, not the system's, for the relay and --stat-url
    #[arg(long, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Append a record of each command to this file [default: ~/.local/state/sandweft/audit.log]
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
}

impl Args {
    /// Runs until the JVM exits. All that can be wrong with the options is found before the JVM is touched.
    pub fn run(self) -> Result<ExitCode> {
        let client = Arc::new(find(&self.jvm)?);
        let pid = client.pid();
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname")?.trim().to_owned();
        let authorities = self.tls_ca.as_deref().map(Authorities::load).transpose()?.unwrap_or_default();
        let tunnel = self.tunnel(&format!("{host}-{pid}"), &authorities)?;
        let bind = |port| u16::try_from(port).ok().map(|port| self.listening.bind(port)).transpose();
        let (http, telnet) = (bind(self.http_port)?, bind(self.telnet_port)?);
        let is_listening = http.is_some() || telnet.is_some();
        ensure!(is_listening || tunnel.is_some(), "both ports are off; turn one on, or give --tunnel-server");
        let id = tunnel.as_ref().map(|tunnel| &tunnel.id).or(self.agent_id.as_ref()).map(AgentId::to_string);
        let log = self.audit_log.or_else(|| Some(state_folder()?.join("audit.log")));
        let mut audit = Audit::open(log.context("the audit log has no place; give --audit-log")?, pid, id)?;
        self.stat_url.into_iter().for_each(|server| audit.post_to(server, &authorities));
        let tokens = is_listening.then(|| self.listening.tokens()).transpose()?;

        attach(&client)?;
        let main = sandweft_client::list_jvms()?.into_iter().find(|jvm| jvm.pid == pid).map(|jvm| jvm.main);
        let description = format!("{} (pid {pid} on {host})", main.as_deref().unwrap_or("JVM"));
        let service =
            Service::start(Arc::new(Local(client.clone())), description, self.session_timeout, audit);
        if let Some((listener, tokens)) = http.zip(tokens.clone()) {
            let site = Site { listener, tokens, hosts: self.listening.allow_host };
            announce("console", site.url())?;
            site.serve(service.clone());
        }
        if let Some((listener, tokens)) = telnet.zip(tokens) {
            announce("telnet", listener.address)?;
            telnet::serve(listener, tokens, service.clone());
        }
        if let Some(tunnel) = tunnel {
            let id = tunnel.id.clone();
            tunnel.open(service, move |event| match event {
                TunnelEvent::Connected => say(format_args!("connected to the relay as {id}")),
                TunnelEvent::Down(reason) => say(format_args!("no tunnel, trying again: {reason}")),
            });
        }
        while !client.has_exited() {
            std::thread::sleep(EXIT_CHECK_INTERVAL);
        }
        // Clients get the last results of their commands.
        std::thread::sleep(EXIT_CHECK_INTERVAL);
        say(format_args!("process {pid} has exited"));
        Ok(ExitCode::SUCCESS)
    }

    fn tunnel(&self, default_id: &str, authorities: &Authorities) -> Result<Option<Tunnel>> {
        let Some(relay) = self.tunnel_server.clone() else { return Ok(None) };
        let token = Token::from_environment(AGENT_TOKEN, false)?.with_context(|| {
            format!("--tunnel-server needs the relay's token for agents in {AGENT_TOKEN}")
        })?;
        let id = self.agent_id.clone().or_else(|| default_id.parse().ok());
        let id = id.context("this host's name makes no id; give --agent-id")?;
        Ok(Some(Tunnel { relay, authorities: authorities.clone(), id, token }))
    }
}

/// A JVM on this host, with the shell's text.
struct Local(Arc<Client>);

impl Jvm for Local {
    fn start(&self, command: Command) -> Result<Running> {
        let (replies, pid) = (self.0.run(command.clone())?, self.0.pid());
        let interrupter = replies.interrupter();
        let finished = replies.map(move |reply| {
            class_files::finish(&command, reply, pid)
                .unwrap_or_else(|error| Reply::Status(Status::failure(format!("{error:#}"))))
        });
        Ok(Running { replies: Box::new(finished), interrupt: Box::new(move || interrupter.interrupt()) })
    }

    fn render(&self, reply: &Reply) -> String {
        match render(reply) {
            Rendered::Result(text) => text.to_string(),
            Rendered::Message(message) => {
                let mut text = Text::default();
                message.unwrap_or_default().lines().for_each(|line| text.line(line));
                text.to_string()
            }
        }
    }
}
