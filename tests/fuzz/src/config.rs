//! What the option string and the config file have in common.

use sandweft_model::{Config, Entry, Problem};

const BUNDLED_KEYS: &[&str] =
    &["outputDir", "brokerList", "kafka.tls", "kafka.sasl.password", "graphite.host", "otlp.headers.*"];

pub fn resolve(command_line: &[Entry], provided: &[Entry]) {
    let (config, problems) = Config::resolve(command_line, provided, BUNDLED_KEYS);
    assert!(config.metric_interval.as_millis() >= 50);
    assert!(config.plugins.values().all(|plugin| !plugin.path.as_os_str().is_empty()));
    assert!(config.tenants.values().all(|tenant| !tenant.classes.is_empty()));
    problems.iter().for_each(is_one_line);
}

pub fn is_one_line(problem: &Problem) {
    assert!(!problem.to_string().contains(char::is_control), "{problem:?}");
}
