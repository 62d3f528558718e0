//! The names of bundled plugins, and the Java classes that they stand in for.

use std::collections::BTreeMap;

use crate::PluginConfig;
use crate::problem::{nearest, suggest};

pub const CONSOLE: &str = "console";
pub const YAML: &str = "yaml";

/// A short name, and the class of jvm-profiler that also selects it.
type Bundled = (&'static str, Option<&'static str>);

const REPORTERS: &[Bundled] = &[
    (CONSOLE, Some("com.uber.profiling.reporters.ConsoleOutputReporter")),
    ("file", Some("com.uber.profiling.reporters.FileOutputReporter")),
    ("kafka", Some("com.uber.profiling.reporters.KafkaOutputReporter")),
    ("flatten-kafka", Some("com.uber.profiling.reporters.FlattenKafkaOutputReporter")),
    ("influxdb", Some("com.uber.profiling.reporters.InfluxDBOutputReporter")),
    ("graphite", Some("com.uber.profiling.reporters.GraphiteOutputReporter")),
    ("redis", Some("com.uber.profiling.reporters.RedisOutputReporter")),
    ("datadog", Some("com.uber.profiling.reporters.DatadogOutputReporter")),
    ("otlp", None),
    ("prometheus", None),
    ("pyroscope", None),
];

const PROVIDERS: &[Bundled] = &[
    (YAML, Some("com.uber.profiling.YamlConfigProvider")),
    ("noop", Some("com.uber.profiling.util.NoopConfigProvider")),
    (NO_PROVIDER, Some("com.uber.profiling.util.DummyConfigProvider")),
];

const PROBES: &[&str] = &["jdbc", "http-server", "http-client", "files", "sockets", "kafka", "hadoop-fs"];

const NO_PROVIDER: &str = "none";
const PORTING_GUIDE: &str = "port it to a plugin, as docs/porting-reporters.md shows";

type Plugins = BTreeMap<String, PluginConfig>;

pub(super) fn reporter(typed: &str, plugins: &Plugins) -> Result<String, String> {
    if typed == "jdbc" || typed.ends_with("JdbcOutputReporter") {
        return find(typed, &[], plugins).map_err(|_| format!("there is no JDBC reporter; {PORTING_GUIDE}"));
    }
    find(typed, REPORTERS, plugins)
}

pub(super) fn provider(typed: &str, plugins: &Plugins) -> Result<Option<String>, String> {
    find(typed, PROVIDERS, plugins).map(|name| Some(name).filter(|name| name != NO_PROVIDER))
}

pub(super) fn probe(typed: &str, plugins: &Plugins) -> Result<String, String> {
    if typed.contains('.') && !typed.ends_with(".wasm") {
        return Err("Java classes are not loaded; docs/probes.md shows how to write a probe".into());
    }
    find(typed, &PROBES.iter().map(|name| (*name, None)).collect::<Vec<_>>(), plugins)
}

/// A key of `plugins` may take such a name, and then stands in its place.
pub(super) fn is_bundled_probe(name: &str) -> bool {
    PROBES.contains(&name)
}

pub fn is_bundled(name: &str) -> bool {
    REPORTERS.iter().chain(PROVIDERS).any(|(short, _)| *short == name)
}

/// Whether `name` can be a key of `plugins`. It also appears in logs, records and file names.
pub fn check_plugin_name(name: &str) -> Result<(), String> {
    check_name(name).map_err(|_| "a plugin's name is up to 64 letters, digits, `-` and `_`")?;
    if is_bundled(name) { Err("a bundled plugin has that name; choose another".into()) } else { Ok(()) }
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if plain && (1..=64).contains(&name.len()) {
        Ok(())
    } else {
        Err("a name is up to 64 letters, digits, `-` and `_`".into())
    }
}

fn find(typed: &str, bundled: &[Bundled], plugins: &Plugins) -> Result<String, String> {
    if plugins.contains_key(typed) {
        return Ok(typed.into());
    }
    if let Some((short, _)) = bundled.iter().find(|(short, class)| *short == typed || *class == Some(typed)) {
        return Ok((*short).into());
    }
    if typed.ends_with(".wasm") {
        return Err("declare the file under `plugins` in a config file, and name its key here".into());
    }
    let near_class = bundled.iter().find_map(|(short, class)| {
        let class = (*class)?;
        let simple_name = class.rsplit('.').next()?;
        // A class in someone else's package is theirs, however close its name.
        let ours = !typed.contains('.') || typed.starts_with("com.uber.");
        let typed = typed.rsplit('.').next()?;
        (ours && nearest(typed, [simple_name]).is_some() && typed.get(..2) == simple_name.get(..2))
            .then_some(short)
    });
    Err(match near_class {
        Some(short) => format!("no such plugin; did you mean `{short}`?"),
        None if typed.contains('.') => format!("Java classes are not loaded; {PORTING_GUIDE}"),
        None => {
            let names = bundled.iter().map(|(short, _)| *short).chain(plugins.keys().map(String::as_str));
            format!("no such plugin; {}", suggest(typed, &names.collect::<Vec<_>>()))
        }
    })
}
