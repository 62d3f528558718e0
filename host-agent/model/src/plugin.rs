//! A third-party plugin as the operator declares it under `plugins`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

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
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grants {
    /// `host:port`.
    pub connect: Vec<String>,
    /// `host:port`.
    pub listen: Vec<String>,
    /// Folders, already joined to the config file's folder.
    pub write: Vec<PathBuf>,
    /// Names of environment variables.
    pub env: Vec<String>,
    pub stdout: bool,
    /// Record types that carry application values, which a reporter gets only when they are named here.
    pub records: Vec<RecordKind>,
    /// The options that a config provider may set. `graphite.*` covers a group.
    pub keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of memory, over all of the plugin's memories.
    pub memory: u64,
    /// The time that one call into the plugin may take.
    pub call: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 64 << 20, call: Duration::from_secs(5) }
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
        add(&mut plugin.allow.write, first, text, |folder| beside(origin, folder))
    }),
    ("allow.env", |plugin, text, _, first| add(&mut plugin.allow.env, first, text, |name| Ok(name.into()))),
    ("allow.stdout", |plugin, text, _, _| parse_bool(text).map(|on| plugin.allow.stdout = on)),
    ("allow.records", |plugin, text, _, first| add(&mut plugin.allow.records, first, text, record_kind)),
    ("allow.keys", |plugin, text, _, first| add(&mut plugin.allow.keys, first, text, |key| Ok(key.into()))),
    ("limits.memory", |plugin, text, _, _| size(text).map(|bytes| plugin.limits.memory = bytes)),
    ("limits.call", |plugin, text, _, _| positive_duration(text).map(|time| plugin.limits.call = time)),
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
fn beside(origin: &Origin, text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(local_path(text)?);
    match origin {
        Origin::File { path: file, .. } if path.is_relative() && is_url(file) => {
            Err("a fetched config file has no folder; write an absolute path".into())
        }
        Origin::File { path: file, .. } => Ok(Path::new(file).with_file_name("").join(path)),
        _ => Ok(path),
    }
}

fn digest(text: &str) -> Result<String, String> {
    if text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(text.to_ascii_lowercase())
    } else {
        Err("write the 64 hexadecimal digits that `sha256sum` prints".into())
    }
}

fn endpoint(text: &str) -> Result<String, String> {
    match text.rsplit_once(':') {
        Some((host, port))
            if !host.is_empty() && !host.contains(['/', ' ', '@']) && port.parse::<u16>().is_ok() =>
        {
            Ok(text.into())
        }
        _ => Err("write `host:port`, such as `audit.example.com:443`".into()),
    }
}

fn record_kind(text: &str) -> Result<RecordKind, String> {
    let kinds: Vec<_> = RecordKind::ALL.iter().map(|kind| (kind.name(), *kind)).collect();
    one_of(text, &kinds)
}

fn size(text: &str) -> Result<u64, String> {
    match parse_size(text)? {
        ..65_536 => Err("too small; write a size with its unit, such as `32mb`".into()),
        bytes => Ok(bytes),
    }
}
