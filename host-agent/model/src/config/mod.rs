//! The checked settings that the agent runs with.

mod environment;
pub mod names;
mod resolve;
mod tenant;
pub(crate) mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use log::LevelFilter;

use self::names::{probe, provider, reporter};
pub use self::tenant::Tenant;
pub use self::values::{AppIdRegex, Timing};
use self::values::{
    alloc_interval, config_location, lock_threshold, log_level, metric_interval, positive_duration,
    sample_interval, text,
};
use crate::units::{parse_bool, parse_duration};
use crate::{ArgumentRule, MethodPattern, PluginConfig};

/// Declares each option once, as `field: Type = default, "key", Arity, parser;`.
///
/// A parser takes the text, and also the config's fields that are named in brackets after it.
macro_rules! options {
    ($(
        $(#[$doc:meta])*
        $field:ident: $type:ty = $default:expr, $key:literal, $arity:ident, $parser:path $([$context:ident])?;
    )*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Config {
            $($(#[$doc])* pub $field: $type,)*
            /// `labels.NAME`: copied into every record.
            pub labels: BTreeMap<String, String>,
            pub plugins: BTreeMap<String, PluginConfig>,
            /// `plugins.NAME.limits` for bundled plugins; nothing else of these can be set.
            pub bundled_plugins: BTreeMap<String, PluginConfig>,
            pub tenants: BTreeMap<String, Tenant>,
            /// The `probeDir` of the operator and of every tenant.
            pub scanned_folders: Vec<PathBuf>,
            /// The options of bundled plugins, such as `outputDir` and `graphite.host`.
            pub reporter_options: BTreeMap<String, Vec<String>>,
            /// Whether `reporters` holds the console only because none was named.
            pub reporter_is_default: bool,
        }

        impl Default for Config {
            fn default() -> Self {
                Self {
                    $($field: $default,)*
                    labels: BTreeMap::new(),
                    plugins: BTreeMap::new(),
                    bundled_plugins: BTreeMap::new(),
                    tenants: BTreeMap::new(),
                    scanned_folders: Vec::new(),
                    reporter_options: BTreeMap::new(),
                    reporter_is_default: false,
                }
            }
        }

        impl Config {
            /// The agent's own options.
            pub const KEYS: &[&str] = &[$($key),*];
        }

        const OPTIONS: &[CoreOption] = &[$(CoreOption {
            key: $key,
            is_list: $arity::IS_LIST,
            set: |config, text, first| {
                let value = $parser(text $(, &config.$context)?)?;
                $arity::store(&mut config.$field, value, first);
                Ok(())
            },
        }),*];
    };
}

options! {
    /// Do nothing once the config has been read.
    noop: bool = false, "noop", One, parse_bool;
    /// Short names of bundled reporters, or keys of `plugins`.
    reporters: Vec<String> = Vec::new(), "reporter", List, reporter[plugins];
    /// `yaml`, `noop` or a key of `plugins`.
    config_provider: Option<String> = None, "configProvider", One, provider[plugins];
    config_file: Option<String> = None, "configFile", One, config_location;
    metric_interval: Duration = Duration::from_secs(60), "metricInterval", One, metric_interval;
    sample_interval: Option<Duration> = None, "sampleInterval", One, sample_interval;
    /// A thread is sampled each time that it has used this much CPU.
    cpu_interval: Option<Duration> = None, "cpuInterval", One, sample_interval;
    /// The mean number of bytes that a thread allocates between two samples.
    alloc_interval: Option<u32> = None, "allocInterval", One, alloc_interval;
    /// Every wait for a lock that is this long is recorded. Shorter ones are sampled.
    lock_threshold: Option<Duration> = None, "lockThreshold", One, lock_threshold;
    /// `None` leaves it to [`Config::records_gc_pauses`].
    gc_profiling: Option<bool> = None, "gcProfiling", One, parse_bool;
    tag: Option<String> = None, "tag", One, text;
    cluster: Option<String> = None, "cluster", One, text;
    app_id_variable: Option<String> = None, "appIdVariable", One, text;
    /// `None` stands for [`AppIdRegex::DEFAULT`].
    app_id_regex: Option<AppIdRegex> = None, "appIdRegex", One, str::parse::<AppIdRegex>;
    thread_profiling: bool = false, "threadProfiling", One, parse_bool;
    io_profiling: bool = false, "ioProfiling", One, parse_bool;
    duration_rules: Vec<MethodPattern> = Vec::new(), "durationProfiling", List, str::parse;
    argument_rules: Vec<ArgumentRule> = Vec::new(), "argumentProfiling", List, str::parse;
    timing: Timing = Timing::Auto, "timing", One, str::parse::<Timing>;
    /// Names of bundled probes, or keys of `plugins`.
    probes: Vec<String> = Vec::new(), "probe", List, probe[plugins];
    /// Every `.wasm` file in it is a probe. Already joined to the config file's folder.
    probe_dir: Option<PathBuf> = None, "probeDir", One, values::folder;
    /// The probes whose payloads are also kept one by one, or `*`.
    probe_events: Vec<String> = Vec::new(), "probeEvents", List, text;
    probe_event_threshold: Duration = Duration::ZERO, "probeEventThreshold", One, parse_duration;
    /// How long the last records may keep the JVM from exiting.
    shutdown_timeout: Duration = Duration::from_secs(3), "shutdownTimeout", One, positive_duration;
    log_level: LevelFilter = LevelFilter::Info, "logLevel", One, log_level;
    /// Whether secrets are taken out of the command line before it is reported.
    redact: bool = true, "redact", One, parse_bool;
}

impl Config {
    /// Pauses come with any of the profiles that jvm-profiler lacks, unless `gcProfiling` says otherwise.
    pub fn records_gc_pauses(&self) -> bool {
        let profiles =
            self.cpu_interval.is_some() || self.alloc_interval.is_some() || self.lock_threshold.is_some();
        self.gc_profiling.unwrap_or(profiles)
    }

    /// For when the config file could not be read. It may have named a reporter, and that mistake must not
    /// put records on the application's stdout.
    pub fn drop_default_reporter(&mut self) {
        if std::mem::take(&mut self.reporter_is_default) {
            self.reporters.clear();
        }
    }
}

struct CoreOption {
    key: &'static str,
    is_list: bool,
    /// Takes one value. The flag says that it is the first of its layer.
    set: fn(&mut Config, &str, bool) -> Result<(), String>,
}

/// An option whose last value wins.
struct One;

impl One {
    const IS_LIST: bool = false;

    fn store<T>(field: &mut T, value: impl Into<T>, _first: bool) {
        *field = value.into();
    }
}

/// An option that may repeat. Each layer that gives it replaces the list.
struct List;

impl List {
    const IS_LIST: bool = true;

    fn store<T: PartialEq>(field: &mut Vec<T>, value: T, first: bool) {
        if first {
            field.clear();
        }
        if !field.contains(&value) {
            field.push(value);
        }
    }
}

/// Adds to a plugin's options, which keep every value of a repeated key.
pub(crate) fn add_value(options: &mut BTreeMap<String, Vec<String>>, key: &str, text: &str, first: bool) {
    let values = options.entry(key.into()).or_default();
    if first {
        values.clear();
    }
    values.push(text.into());
}
