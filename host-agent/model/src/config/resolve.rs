//! Lays entries over each other to make a [`Config`], refusing bad ones one by one.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::values::local_path;
use super::{OPTIONS, Tenant, add_value, environment, names, tenant};
use crate::plugin::beside;
use crate::problem::{nearest, quote};
use crate::secrets::{MASK, is_secret_key, redact_argument};
use crate::{Config, Entry, Origin, PluginConfig, Problem};

/// More than this many values, over all entries, is refused: rules are compared with every class loaded.
const MAX_VALUES: usize = 10_000;
/// Each tenant has a copy of every plugin's settings.
const MAX_TENANTS: usize = 256;
const MAX_PLUGINS: usize = 1000;

/// Keys that only the operator may set: no provider, and no file that the network could have changed.
const OPERATOR_KEYS: &[&str] = &["plugins", "plugins.*", "tenants.*", "probeDir", "redact"];

impl Config {
    /// From lowest to highest: defaults, `command_line`, the root of `provided`, and its section for the tag.
    ///
    /// `provided` holds the config file's entries and then any provider's. `bundled_keys` are the options of
    /// the bundled plugins; one that ends in `*` is a prefix.
    pub fn resolve(
        command_line: &[Entry],
        provided: &[Entry],
        bundled_keys: &[&str],
    ) -> (Self, Vec<Problem>) {
        Self::resolve_section(command_line, provided, bundled_keys, None)
    }

    /// As [`Self::resolve`], with the `override` section of `tag`, if given, whichever tag is in force.
    pub fn resolve_section(
        command_line: &[Entry],
        provided: &[Entry],
        bundled_keys: &[&str],
        tag: Option<&str>,
    ) -> (Self, Vec<Problem>) {
        let layers_of = |section: Option<&str>| -> Vec<Vec<&Entry>> {
            let entries: Vec<_> =
                provided.iter().filter(|entry| entry.section.as_deref() == section).collect();
            entries.chunk_by(|a, b| a.origin.same_source(&b.origin)).map(<[_]>::to_vec).collect()
        };
        let mut layers = vec![command_line.iter().collect()];
        layers.extend(layers_of(None));
        let root = Resolver::run(&layers, bundled_keys);
        let sections = tag.or(root.0.tag.as_deref()).map(|tag| layers_of(Some(tag))).unwrap_or_default();
        if sections.is_empty() {
            return root;
        }
        layers.extend(sections);
        Resolver::run(&layers, bundled_keys)
    }
}

struct Resolver<'a> {
    config: Config,
    problems: Vec<Problem>,
    bundled_keys: &'a [&'a str],
    /// The keys that the current layer has set, so that their next values add to a list.
    set_in_layer: HashSet<&'a str>,
    /// Where each plugin is first mentioned.
    declared: BTreeMap<&'a str, &'a Origin>,
    /// Plugins that have been refused, and need no second message where they are used.
    refused_plugins: HashSet<&'a str>,
    /// Such as `kafka`, for a refused `kafka.tls`.
    withheld_families: HashSet<&'a str>,
    reporter_named: bool,
    config_file_named: bool,
    values_taken: usize,
}

impl<'a> Resolver<'a> {
    fn run(layers: &[Vec<&'a Entry>], bundled_keys: &'a [&'a str]) -> (Config, Vec<Problem>) {
        let mut resolver = Self {
            config: Config::default(),
            problems: Vec::new(),
            bundled_keys,
            set_in_layer: HashSet::new(),
            declared: BTreeMap::new(),
            refused_plugins: HashSet::new(),
            withheld_families: HashSet::new(),
            reporter_named: false,
            config_file_named: false,
            values_taken: 0,
        };
        // Plugins come first, since `reporter` may name one that a later line or layer declares.
        resolver.apply_layers(layers, true);
        resolver.drop_incomplete_plugins();
        resolver.apply_layers(layers, false);
        resolver.finish()
    }

    fn apply_layers(&mut self, layers: &[Vec<&'a Entry>], plugins: bool) {
        for layer in layers {
            self.set_in_layer.clear();
            let mut follows_secret = false;
            for entry in layer {
                if entry.key.starts_with("plugins.") == plugins {
                    let problems_before = self.problems.len();
                    self.apply(entry, follows_secret);
                    if self.problems.len() > problems_before {
                        self.withhold_reporter(&entry.key);
                    }
                }
                follows_secret = entry.origin == Origin::OptionString
                    && (is_secret_key(&entry.key) || follows_secret && !self.is_known(&entry.key));
            }
        }
    }

    fn apply(&mut self, entry: &'a Entry, follows_secret: bool) {
        let key = entry.key.as_str();
        if !self.is_known(key) {
            if self.has_room_for(entry) {
                self.refuse_unknown(entry, follows_secret);
            }
            return;
        }
        if let Err(reason) = self.check_authority(entry) {
            return self.problems.push(Problem::at(&entry.origin, format!("{}: {reason}", quote(key))));
        }
        self.reporter_named |= key == "reporter" && !entry.values.is_empty();
        self.config_file_named |= key == "configFile";
        let field = tenant::field(key).map_or(key, |(_, field)| field);
        let is_list =
            field == "classes" || OPTIONS.iter().any(|option| option.key == field && option.is_list);
        for typed in &entry.values {
            let typed = self.without_bare_key(entry, typed);
            match self.expand(typed, &entry.origin) {
                Ok(text) if is_list && !text.trim().is_empty() => {
                    for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
                        // What came from the environment may be a secret.
                        self.take(entry, item, if text == typed { item } else { typed });
                    }
                }
                Ok(text) => self.take(entry, &text, typed),
                Err(reason) => self.refuse(entry, typed, &reason),
            }
        }
    }

    /// A network reporter must not run on defaults in place of a refused key: it could be the one that
    /// turns TLS on, or names the server.
    fn withhold_reporter(&mut self, refused_key: &str) {
        let key = tenant::field(refused_key).map_or(refused_key, |(_, field)| field);
        let key = if self.is_known(key) {
            key
        } else {
            nearest(key, self.bundled_keys.iter().copied()).unwrap_or(key)
        };
        if let (Some(family), Some(problem)) = (self.family_of(key), self.problems.last_mut()) {
            problem.message += &format!(" (no {family} reporter is started)");
            self.withheld_families.insert(family);
        }
    }

    fn family_of(&self, key: &str) -> Option<&'a str> {
        let (family, _) = key.split_once('.')?;
        self.bundled_keys
            .iter()
            .filter_map(|known| Some(known.split_once('.')?.0))
            .find(|known| *known == family)
    }

    /// `outputDir=out,enableRolling` lacks a value; it does not name a folder with a comma.
    fn without_bare_key(&mut self, entry: &Entry, typed: &'a str) -> &'a str {
        match typed.rsplit_once(',').map(|(value, last)| (value, last.trim())) {
            Some((value, key))
                if entry.origin == Origin::OptionString && self.bundled_keys.contains(&key) =>
            {
                let message = format!("`{key}`: needs a value; write `{key}=VALUE`");
                self.problems.push(Problem::at(&entry.origin, message));
                value
            }
            _ => typed,
        }
    }

    fn is_known(&self, key: &str) -> bool {
        let groups = ["labels.*", "plugins.*", "tenants.*"];
        Config::KEYS.iter().chain(&groups).chain(self.bundled_keys).any(|known| covers(known, key))
    }

    fn check_authority(&self, entry: &Entry) -> Result<(), String> {
        let operator_only = OPERATOR_KEYS.iter().any(|known| covers(known, &entry.key));
        match &entry.origin {
            origin if operator_only && origin.is_plain_http() => {
                Err("a file fetched over plain HTTP may not set this; use https or a local file".into())
            }
            Origin::Provider { .. } if operator_only => {
                Err("a config provider may not set this; put it in the config file".into())
            }
            Origin::Provider { name } if !names::is_bundled(name) => {
                let granted = self.config.plugins.get(name).map_or(&[][..], |plugin| &plugin.allow.keys);
                if granted.iter().any(|grant| covers(grant, &entry.key)) {
                    return Ok(());
                }
                Err(format!("not granted; to allow it, add it to `plugins.{name}.allow.keys`"))
            }
            _ => Ok(()),
        }
    }

    fn expand(&self, typed: &str, origin: &Origin) -> Result<String, String> {
        match origin {
            // A provider has no grant to read the environment this way.
            Origin::Provider { .. } => Ok(typed.into()),
            _ if origin.is_plain_http() => environment::expand(typed, &|_| {
                Err("a file fetched over plain HTTP may not read variables; use https or a local file".into())
            }),
            _ => environment::expand(typed, &|name| Ok(std::env::var(name).ok())),
        }
    }

    /// Counts one value of the entry.
    fn has_room_for(&mut self, entry: &'a Entry) -> bool {
        self.values_taken += 1;
        if self.values_taken == MAX_VALUES + 1 {
            let message = format!("the config has more than {MAX_VALUES} values; the rest are left out");
            self.problems.push(Problem::at(&entry.origin, message));
        }
        if self.values_taken > MAX_VALUES {
            // The value that is lost may be a plugin's digest, or the one that turns TLS on.
            let key = tenant::field(&entry.key).map_or(entry.key.as_str(), |(_, field)| field);
            self.withheld_families.extend(self.family_of(key));
            self.refused_plugins.extend(plugin_field(&entry.key).map(|(name, _)| name));
        }
        self.values_taken <= MAX_VALUES
    }

    fn take(&mut self, entry: &'a Entry, text: &str, shown: &str) {
        if !self.has_room_for(entry) {
            return;
        }
        match self.set(entry, text) {
            Ok(()) if text.trim().is_empty() && Config::KEYS.contains(&entry.key.as_str()) => {}
            Ok(()) => drop(self.set_in_layer.insert(&entry.key)),
            Err(reason) => self.refuse(entry, shown, &reason),
        }
    }

    fn set(&mut self, entry: &'a Entry, text: &str) -> Result<(), String> {
        let key = entry.key.as_str();
        let first = !self.set_in_layer.contains(key);
        let is_folder =
            tenant::field(key).map_or(key, |(_, field)| field) == "probeDir" && !text.trim().is_empty();
        let folder = is_folder.then(|| beside(&entry.origin, text.trim())).transpose()?;
        let text = folder.as_deref().and_then(Path::to_str).unwrap_or(text);
        if let Some((name, field)) = tenant::field(key) {
            names::check_name(name)?;
            let is_bundled_key = self.bundled_keys.iter().any(|known| covers(known, field));
            if !self.config.tenants.contains_key(name) {
                if self.config.tenants.len() == MAX_TENANTS {
                    return Err(format!("a config may have at most {MAX_TENANTS} tenants"));
                }
                self.config.tenants.insert(name.into(), Tenant::new(&self.config));
            }
            let tenant = self.config.tenants.get_mut(name).expect("it was just added");
            tenant.set(field, text, first, is_bundled_key)
        } else if let Some(option) = OPTIONS.iter().find(|option| option.key == key) {
            match (text.trim(), &entry.origin) {
                ("", Origin::OptionString) => Err(format!("needs a value; write `{key}=VALUE`")),
                // In a file, an empty value leaves the option as it was.
                ("", _) => Ok(()),
                (_, Origin::File { .. } | Origin::Provider { .. }) if key == "configFile" => {
                    Err("only the option string can name the config file".into())
                }
                (text, _) => (option.set)(&mut self.config, text, first),
            }
        } else if let Some((name, field)) = plugin_field(key) {
            if names::is_bundled(name) && field.starts_with("limits.") {
                let plugin = self.config.bundled_plugins.entry(name.into()).or_default();
                return plugin.set(field, text, &entry.origin, first);
            }
            names::check_plugin_name(name)?;
            if self.declared.len() == MAX_PLUGINS && !self.declared.contains_key(name) {
                return Err(format!("a config may have at most {MAX_PLUGINS} plugins"));
            }
            self.declared.entry(name).or_insert(&entry.origin);
            self.config.plugins.entry(name.into()).or_default().set(field, text, &entry.origin, first)
        } else if let Some(name) = key.strip_prefix("labels.") {
            self.config.labels.insert(name.into(), text.into());
            Ok(())
        } else {
            if key == "outputDir" && !text.is_empty() {
                local_path(text)?;
            }
            add_value(&mut self.config.reporter_options, key, text, first);
            Ok(())
        }
    }

    fn refuse(&mut self, entry: &'a Entry, value: &str, reason: &str) {
        let key = entry.key.as_str();
        let mut consequence = "";
        if let Some((name, field)) = plugin_field(key) {
            // A plugin whose digest is mistyped must not run unchecked.
            if !["options.", "allow.", "limits."].iter().any(|group| field.starts_with(group)) {
                if !self.refused_plugins.insert(name) {
                    return;
                }
                consequence = " (the plugin is not loaded)";
            }
        } else if matches!(key, "reporter" | "configProvider" | "probe")
            && self.refused_plugins.contains(value)
        {
            return;
        }
        let value = if is_secret_key(key) { MASK.into() } else { redact_argument(value) };
        let pair = if value.is_empty() { key.into() } else { format!("{key}={value}") };
        self.problems.push(Problem::at(&entry.origin, format!("{}: {reason}{consequence}", quote(&pair))));
    }

    fn refuse_unknown(&mut self, entry: &Entry, follows_secret: bool) {
        let key = entry.key.as_str();
        let known = || Config::KEYS.iter().chain(self.bundled_keys).copied();
        let near = nearest(key, known());
        // `reporter: {file: ...}` and `reportr=file` are both attempts to name a reporter.
        let parent =
            key.split_once('.').map(|(parent, _)| parent).filter(|parent| known().any(|k| k == *parent));
        self.reporter_named |= matches!(near.or(parent), Some("reporter" | "configFile"));
        let message = match (key, near, parent) {
            ("labels", ..) => "`labels` holds names and values; write `labels.NAME=VALUE`".into(),
            ("tenants", ..) => {
                "`tenants` maps each tenant's name to its `classes`, `probe` and `reporter`".into()
            }
            ("plugins", ..) => {
                "`plugins` maps each plugin's name to its `path`, `options` and `allow`".into()
            }
            (_, Some(near), _) => format!("unknown option {}; did you mean `{near}`?", quote(key)),
            (_, _, Some(parent)) => {
                format!("unknown option {}; `{parent}` takes a value or a list", quote(key))
            }
            _ if follows_secret => {
                r"an unknown option follows a secret; if it is the rest of it, write the comma as `\,`".into()
            }
            _ => format!("unknown option {}; docs/options.md lists them all", quote(&redact_argument(key))),
        };
        self.problems.push(Problem::at(&entry.origin, message));
    }

    fn drop_incomplete_plugins(&mut self) {
        for (name, origin) in &self.declared {
            let declared = &self.config.plugins[*name];
            let only_limits = PluginConfig { limits: declared.limits.clone(), ..PluginConfig::default() };
            if names::is_bundled_probe(name) && *declared == only_limits {
                self.config.bundled_plugins.extend(self.config.plugins.remove_entry(*name));
                continue;
            }
            if self.config.plugins[*name].path.as_os_str().is_empty() && self.refused_plugins.insert(name) {
                let message = format!("plugin `{name}` has no `path`; give the path of its .wasm file");
                self.problems.push(Problem::at(origin, message));
            }
        }
        self.config.plugins.retain(|name, _| !self.refused_plugins.contains(name.as_str()));
    }

    fn complete_tenants(&mut self) {
        let mut tenants = std::mem::take(&mut self.config.tenants);
        tenants.retain(|name, tenant| {
            let lack = tenant.lack().map(|lack| Problem::new(format!("tenant `{name}` {lack}")));
            lack.map(|problem| self.problems.push(problem)).is_none()
        });
        let all = tenants.values().map(|tenant| &tenant.config).chain([&self.config]);
        self.config.scanned_folders = all.filter_map(|config| config.probe_dir.clone()).collect();
        tenants.values_mut().for_each(|tenant| tenant.complete(&self.config));
        self.config.tenants = tenants;
    }

    fn finish(mut self) -> (Config, Vec<Problem>) {
        self.complete_tenants();
        let config = &mut self.config;
        let is_withheld = |name: &str| {
            names::is_bundled(name) && self.withheld_families.iter().any(|family| name.ends_with(family))
        };
        let of_tenants = config.tenants.values_mut().map(|tenant| &mut tenant.config.reporters);
        of_tenants
            .chain([&mut config.reporters])
            .for_each(|reporters| reporters.retain(|name| !is_withheld(name)));
        if config.config_file.is_some() {
            config.config_provider.get_or_insert_with(|| names::YAML.into());
        } else if config.config_provider.take_if(|provider| provider == names::YAML).is_some() {
            if !self.config_file_named {
                self.problems.push(Problem::new("the yaml provider needs a file; add `configFile=PATH`"));
            }
            self.config_file_named = true;
        }
        // A config file that was refused may be where the reporter is named.
        let file_is_lost = self.config_file_named && config.config_file.is_none();
        if !self.reporter_named && !file_is_lost {
            config.reporters = vec![names::CONSOLE.into()];
            config.reporter_is_default = true;
        }
        (self.config, self.problems)
    }
}

/// Splits `plugins.NAME.FIELD`.
fn plugin_field(key: &str) -> Option<(&str, &str)> {
    let rest = key.strip_prefix("plugins.")?;
    Some(rest.split_once('.').unwrap_or((rest, "")))
}

/// Whether `key` is `known`, or lies in the group that `known` names with a final `*`.
fn covers(known: &str, key: &str) -> bool {
    known.strip_suffix('*').map_or(known == key, |group| key.len() > group.len() && key.starts_with(group))
}
