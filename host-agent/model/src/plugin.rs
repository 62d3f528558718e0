//! A third-party plugin as the operator declares it under `plugins`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Origin;
use crate::config::values::{local_path, one_of, positive_duration};
use crate::entry::is_url;
use crate::problem::suggest;
use crate::record::RecordKind;
use crate::units::{parse_bool, parse_size};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PluginConfig {
    /// Already joined to the config file's folder.
    pub path: PathBuf,
    /// 64 hexadecimal digits in lower case.
    pub sha256: Option<String>,
    /// Nested keys are joined with dots.
    pub options: BTreeMap<String, Vec<String>>,
    pub allow: Grants,
    pub limits: Limits,
}

/// What a plugin may do. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Grants {
    /// `host:port`. `*` is a wildcard in the host, or any port.
    pub connect: Vec<String>,
    /// Whether it may also connect to addresses that a granted server names.
    pub advertised: bool,
    /// `host:port`.
    pub listen: Vec<String>,
    /// Folders.
    pub read: Vec<GrantedPath>,
    pub write: Vec<GrantedPath>,
    /// PEM files of certificate authorities.
    pub trust: Vec<GrantedPath>,
    /// A PEM file with a client certificate and its key.
    pub identity: Option<GrantedPath>,
    /// Names of environment variables.
    pub env: Vec<String>,
    pub stdout: bool,
    /// Record types that carry application values, which a reporter gets only when they, or `*`, are here.
    pub records: Vec<String>,
    /// The options that a config provider may set. `graphite.*` covers a group.
    pub keys: Vec<String>,
    /// The Java methods that a probe's expressions may really call, as `<type of the receiver>.<method>`.
    pub call: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub struct GrantedPath {
    /// As it was written, which is how the plugin names it.
    pub text: String,
    /// Joined to the config file's folder.
    pub path: PathBuf,
}

impl From<String> for GrantedPath {
    fn from(text: String) -> Self {
        Self { path: text.clone().into(), text }
    }
}

impl From<GrantedPath> for String {
    fn from(granted: GrantedPath) -> Self {
        granted.text
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of memory, over all of the plugin's memories.
    pub memory: u64,
    /// The time that one call into the plugin may take.
    pub call: Duration,
    /// Its share of one core.
    pub cpu_percent: u32,
    /// Bytes in its writable folders. `None` is [`Self::THIRD_PARTY_DISK`], or no limit for a bundled plugin.
    pub disk: Option<u64>,
    pub sockets: u32,
    /// In a minute.
    pub log_lines: u32,
    /// Bytes of records that wait for a reporter.
    pub queue: u64,
}

impl Limits {
    pub const THIRD_PARTY_DISK: u64 = 1 << 30;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 128 << 20,
            call: Duration::from_secs(10),
            cpu_percent: 50,
            disk: None,
            sockets: 64,
            log_lines: 60,
            queue: 32 << 20,
        }
    }
}

/// Takes one value of a field. The flag says that the value starts a new list.
type Setter = fn(&mut PluginConfig, &str, &Origin, bool) -> Result<(), String>;

/// Every field of a plugin's declaration, apart from `options`.
const FIELDS: &[(&str, Setter)] = &[
    ("path", |plugin, text, origin, _| beside(origin, text).map(|path| plugin.path = path)),
    ("sha256", |plugin, text, _, _| digest(text).map(|digest| plugin.sha256 = Some(digest))),
    ("allow.connect", |plugin, text, _, first| add(&mut plugin.allow.connect, first, text, endpoint)),
    ("allow.listen", |plugin, text, _, first| add(&mut plugin.allow.listen, first, text, endpoint)),
    ("allow.write", |plugin, text, origin, first| {
        add(&mut plugin.allow.write, first, text, |folder| granted(origin, folder))
    }),
    ("allow.read", |plugin, text, origin, first| {
        add(&mut plugin.allow.read, first, text, |folder| granted(origin, folder))
    }),
    ("allow.trust", |plugin, text, origin, first| {
        add(&mut plugin.allow.trust, first, text, |file| granted(origin, file))
    }),
    ("allow.identity", |plugin, text, origin, _| {
        granted(origin, text).map(|file| plugin.allow.identity = Some(file))
    }),
    ("allow.advertised", |plugin, text, _, _| parse_bool(text).map(|on| plugin.allow.advertised = on)),
    ("allow.env", |plugin, text, _, first| add(&mut plugin.allow.env, first, text, |name| Ok(name.into()))),
    ("allow.stdout", |plugin, text, _, _| parse_bool(text).map(|on| plugin.allow.stdout = on)),
    ("allow.records", |plugin, text, _, first| add(&mut plugin.allow.records, first, text, record_kind)),
    ("allow.keys", |plugin, text, _, first| add(&mut plugin.allow.keys, first, text, |key| Ok(key.into()))),
    ("allow.call", |plugin, text, _, first| add(&mut plugin.allow.call, first, text, java_method)),
    ("limits.memory", |plugin, text, _, _| size(text).map(|bytes| plugin.limits.memory = bytes)),
    ("limits.call", |plugin, text, _, _| positive_duration(text).map(|time| plugin.limits.call = time)),
    ("limits.cpu", |plugin, text, _, _| percent(text).map(|share| plugin.limits.cpu_percent = share)),
    ("limits.disk", |plugin, text, _, _| size(text).map(|bytes| plugin.limits.disk = Some(bytes))),
    ("limits.sockets", |plugin, text, _, _| count(text).map(|count| plugin.limits.sockets = count)),
    ("limits.logLines", |plugin, text, _, _| count(text).map(|count| plugin.limits.log_lines = count)),
    ("limits.queue", |plugin, text, _, _| size(text).map(|bytes| plugin.limits.queue = bytes)),
];

impl PluginConfig {
    /// Takes one value of `field`, a key below `plugins.NAME`. `first` says that it replaces an earlier list.
    pub fn set(&mut self, field: &str, text: &str, origin: &Origin, first: bool) -> Result<(), String> {
        if let Some(key) = field.strip_prefix("options.") {
            crate::config::add_value(&mut self.options, key, text, first);
            return Ok(());
        }
        match FIELDS.iter().find(|(name, _)| *name == field) {
            Some((_, set)) => set(self, text.trim(), origin, first),
            None => {
                let fields: Vec<_> = FIELDS.iter().map(|(name, _)| *name).chain(["options.KEY"]).collect();
                Err(format!("not a field of a plugin; {}", suggest(field, &fields)))
            }
        }
    }
}

fn add<T: PartialEq>(
    list: &mut Vec<T>,
    first: bool,
    text: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<(), String> {
    let items: Vec<T> = text.split(',').map(|item| parse(item.trim())).collect::<Result<_, _>>()?;
    if first {
        list.clear();
    }
    list.extend(items);
    Ok(())
}

/// A path as the config file that names it means it.
pub(crate) fn beside(origin: &Origin, text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(local_path(text)?);
    match origin {
        Origin::File { path: file, .. } if path.is_relative() && is_url(file) => {
            Err("a fetched config file has no folder; write an absolute path".into())
        }
        Origin::File { path: file, .. } => Ok(Path::new(file).with_file_name("").join(path)),
        _ => Ok(path),
    }
}

fn granted(origin: &Origin, text: &str) -> Result<GrantedPath, String> {
    Ok(GrantedPath { text: text.into(), path: beside(origin, text)? })
}

fn digest(text: &str) -> Result<String, String> {
    if text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(text.to_ascii_lowercase())
    } else {
        Err("write the 64 hexadecimal digits that `sha256sum` prints".into())
    }
}

/// Splits `host:port` or `[IPv6]:port`. A port of `*` is `None`.
pub fn split_address(text: &str) -> Option<(&str, Option<u16>)> {
    let (host, port) = text.rsplit_once(':')?;
    let host = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.strip_suffix(']')?,
        None => Some(host).filter(|host| !host.contains(':'))?,
    };
    let port = if port == "*" { None } else { Some(port.parse().ok()?) };
    (!host.is_empty() && !host.contains(['/', ' ', '@'])).then_some((host, port))
}

pub fn join_address(host: &str, port: impl std::fmt::Display) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

fn endpoint(text: &str) -> Result<String, String> {
    let advice = "write `host:port`, such as `audit.example.com:443` or `[::1]:8080`";
    split_address(text).map(|_| text.into()).ok_or(advice.into())
}

fn java_method(text: &str) -> Result<String, String> {
    let is_name =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$<>".contains(c));
    let is_method = text.contains('.') && text.split('.').all(is_name);
    is_method
        .then(|| text.into())
        .ok_or("write a class and one of its methods, such as `com.acme.Order.total`".into())
}

fn record_kind(text: &str) -> Result<String, String> {
    let names = RecordKind::ALL.iter().map(|kind| kind.name()).chain(["*"]);
    one_of(text, &names.map(|name| (name, name)).collect::<Vec<_>>()).map(String::from)
}

fn percent(text: &str) -> Result<u32, String> {
    let share = text.strip_suffix('%').and_then(|number| number.trim().parse().ok());
    share
        .filter(|share| (1..=100).contains(share))
        .ok_or("write a share of one core, from `1%` to `100%`".into())
}

fn count(text: &str) -> Result<u32, String> {
    text.parse::<u16>().map(u32::from).map_err(|_| "write a whole number, up to 65535".into())
}

fn size(text: &str) -> Result<u64, String> {
    match parse_size(text)? {
        ..65_536 => Err("too small; write a size with its unit, such as `32mb`".into()),
        bytes => Ok(bytes),
    }
}
