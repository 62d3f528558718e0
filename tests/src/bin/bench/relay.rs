//! A relay's memory with a thousand agents, and the time that it adds to a command.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sandweft_model::control::{Command, Reply};
use sandweft_remote::{Audit, Authorities, Endpoint, Jvm, Running, Service, Token, Tunnel};
use sandweft_tests::remote::{Api, relay, serve};
use sandweft_tests::{Java, wait_until};

use crate::contenders::JDK;

const AGENTS: usize = 1000;
const COMMANDS: usize = 500;

/// All agents but one are real tunnels from this process, with no JVM behind them.
struct NoJvm;

impl Jvm for NoJvm {
    fn start(&self, _: Command) -> anyhow::Result<Running> {
        anyhow::bail!("no JVM is here")
    }

    fn render(&self, _: &Reply) -> String {
        String::new()
    }
}

pub fn run() {
    let files = rustix::process::Resource::Nofile;
    let maximum = rustix::process::getrlimit(files).maximum;
    rustix::process::setrlimit(files, rustix::process::Rlimit { current: maximum, maximum })
        .expect("allow more files");

    let token = Token::generate();
    let mut relay = relay(0).env("SANDWEFT_AGENT_TOKEN", token.to_string()).start();
    let (url, jvm) = (relay.announced("tunnel"), Java::new("clinic.Patient").on(JDK).ready());
    let server = serve(&jvm).env("SANDWEFT_AGENT_TOKEN", token.to_string());
    let mut server = server.args(["--tunnel-server", &url, "--agent-id", "real"]).start();
    let (direct, relayed) = (Api::of(&mut server), Api::of(&mut relay).agent("real"));

    let audit = Audit::open(jvm.folder().join("crowd.log"), 0, None).expect("an audit log");
    let service = Service::start(Arc::new(NoJvm), "none".into(), Duration::from_secs(60), audit);
    for index in 1..AGENTS {
        let id = format!("agent-{index}").parse().expect("an id");
        let relay = Endpoint::websocket(&url).expect("a URL");
        Tunnel { relay, authorities: Authorities::default(), id, token: token.clone() }
            .open(service.clone(), |_| {});
    }
    wait_until("all agents", || relayed.agents().len() == AGENTS);
    for id in relayed.agents() {
        assert_eq!(relayed.agent(&id).exec("help").1["body"]["results"][1]["statusCode"], 0, "{id}");
    }

    let mut millis = [Vec::new(), Vec::new()];
    for _ in 0..COMMANDS {
        for (api, times) in [&direct, &relayed].into_iter().zip(&mut millis) {
            let start = Instant::now();
            let (_, reply) = api.exec("sysprop java.version");
            times.push(start.elapsed().as_secs_f64() * 1e3);
            assert!(reply["body"]["results"][0]["props"]["java.version"].is_string(), "{reply}");
        }
    }
    millis.iter_mut().for_each(|times| times.sort_by(f64::total_cmp));

    println!(
        "\nA relay with {AGENTS} agents, on loopback without TLS (the goals are 200 MB, and 10 ms added)"
    );
    println!(
        "  peak memory {:.0} MB, after a command to each agent",
        relay.status_figure("VmHWM") as f64 * 1024.0 / 1e6
    );
    println!("  {:<22}{:>8}{:>9}{:>8}", "ms for `sysprop`", "direct", "relayed", "added");
    for (name, percent) in [("median", 50), ("99th percentile", 99)] {
        let [direct, relayed] = millis.each_ref().map(|times| times[COMMANDS * percent / 100]);
        println!("  {name:<22}{direct:>8.2}{relayed:>9.2}{:>8.2}", relayed - direct);
    }
}
