//! The config, with everything on, and the changes that it and its plugins go through.

use std::fs;
use std::time::Duration;

use sandweft_tests::{Folder, Jdk, tools, wait_until};

use crate::run::Run;
use crate::servers::Servers;

const IN_FORCE: &str = "the changed config is in force";

pub struct Config<'a> {
    folder: &'a Folder,
    servers: &'a Servers,
    jdk: Jdk,
}

impl<'a> Config<'a> {
    /// An option that is misspelt on purpose, now and then.
    pub const MISTAKE: &'static str = "metricIntervall";
    /// Those that are there throughout, after `copy`.
    pub const REPORTERS: [&'static str; 7] =
        ["file", "redis", "influxdb", "graphite", "otlp", "pyroscope", "prometheus"];

    pub fn write(folder: &'a Folder, servers: &'a Servers, jdk: Jdk) -> Self {
        let config = Self { folder, servers, jdk };
        config.replace("agent.yaml", config.text(0));
        config.replace("unruly.wasm", tools::plugin("unruly"));
        config.replace("ledger.wasm", tools::plugin("ledger"));
        config
    }

    /// `copy` writes every record to a disk that never fills, and so says what the others should have had.
    fn text(&self, generation: u64) -> String {
        let Servers { redis, influxdb, graphite, otlp, pyroscope, datadog, prometheus_port } = self.servers;
        let every = |period: u64, usual, other| if generation % period == period - 1 { other } else { usual };
        let queues = Self::REPORTERS.map(|name| format!("plugins.{name}.limits.queue: 1500kb\n")).concat();
        format!(
            "reporter: [copy, {reporters}{datadog_or_not}]
outputDir: volume/records
redis.url: 127.0.0.1:{redis}
influxdb: {{host: 127.0.0.1, port: {influxdb}}}
graphite: {{host: 127.0.0.1, port: {graphite}, prefix: {prefix}}}
otlp.endpoint: http://127.0.0.1:{otlp}
pyroscope.url: http://127.0.0.1:{pyroscope}
datadog.statsd: {{hostname: 127.0.0.1, port: {datadog}}}
prometheus.port: {prometheus_port}
{queues}
plugins.copy:
  path: unruly.wasm
  options: {{does: copy, target: {prefix}}}
  allow: {{write: [spool], records: ['*']}}
plugins.ledger.path: ledger.wasm
tenants.bank: {{classes: [tenants.bank.*], probe: ledger, reporter: file, outputDir: bank, budget: 50%}}
labels.generation: {generation}
shutdownTimeout: 60s
metricInterval: {metric_interval}
threadProfiling: true
ioProfiling: true
sampleInterval: {wall}
cpuInterval: {cpu}
allocInterval: {allocation}
lockThreshold: {locks}
timing: {timing}
durationProfiling: [shop.Soak.quote, shop.Churn.*, shop.Tariff.*{more_timed}]
argumentProfiling: [shop.Tariff.surcharge.3{more_counted}]
probe: [http-server, http-client{more_probes}]
probeEvents: '*'
probeEventThreshold: 20ms
",
            reporters = Self::REPORTERS.join(", "),
            datadog_or_not = every(3, ", datadog", ""),
            redis = redis.port,
            influxdb = influxdb.port,
            graphite = graphite.port,
            otlp = otlp.port,
            pyroscope = pyroscope.port,
            datadog = datadog.local_addr().expect("it is bound").port(),
            prefix = every(2, "even", "odd"),
            metric_interval = every(2, "2s", "3s"),
            wall = every(5, "50", "0"),
            cpu = every(4, every(3, "10", "2"), "0"),
            allocation = if self.jdk > Jdk(8) { every(6, "256kb", "0") } else { "0" },
            locks = every(7, "1ms", "0"),
            timing = every(5, "auto", "exact"),
            more_timed = every(2, ", shop.Shop.*, org.h2.jdbc.JdbcStatement.*", ", com.zaxxer.hikari.pool.*"),
            more_counted = every(3, ", shop.Shop.findOrder.2", ""),
            more_probes = every(3, ", jdbc, files, sockets", ", jdbc"),
        )
    }

    /// As a deployment tool would.
    fn replace(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::rename(self.folder.write("next", contents), self.folder.join(name)).expect("replace a file");
    }

    fn change(&self, run: &Run, name: &str, contents: impl AsRef<[u8]>, message: &str) {
        let said = || run.jvm.stderr().matches(message).count();
        let before = said();
        self.replace(name, contents);
        wait_until(&format!("{message:?} after a change of {name}"), || said() > before || run.has_failed());
    }

    pub fn keep_changing(&self, run: &Run) -> u64 {
        let rest = (run.plan.length / 20).min(Duration::from_secs(6));
        let (mut reloads, mut generation) = (0, 0);
        while run.after(rest) {
            // Two versions of each plugin take turns, so that they are compiled only once.
            let version =
                |name| tools::with_section(tools::plugin(name), "version", &[reloads as u8 / 6 % 2]);
            match reloads % 6 {
                1 => self.change(run, "unruly.wasm", version("unruly"), IN_FORCE),
                2 => self.change(run, "ledger.wasm", version("ledger"), IN_FORCE),
                4 => self.change(
                    run,
                    "agent.yaml",
                    format!("{}: 1s\n", Self::MISTAKE),
                    "the change is refused",
                ),
                _ => {
                    generation += 1;
                    self.change(run, "agent.yaml", self.text(generation), IN_FORCE);
                }
            }
            reloads += 1;
        }
        reloads
    }
}
