//! All that the config says of one plugin: where its code is, its options, grants and limits.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use sandweft_model::entry::is_url;
use sandweft_model::record::RecordKind;
use sandweft_model::{Config, Grants, Limits, PluginConfig};

use crate::Sandbox;
use crate::code::cache;
use crate::code::component::World;
use crate::code::manifest::Options;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spec {
    pub name: String,
    pub world: World,
    pub source: Source,
    pub options: Options,
    pub grants: Grants,
    pub limits: Limits,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Bundled,
    File { path: PathBuf, sha256: Option<String> },
}

impl Spec {
    pub fn new(sandbox: &Sandbox, config: &Config, name: &str, world: World) -> Result<Self> {
        if let Some(declared) = config.plugins.get(name) {
            ensure_no_authority_is_writable(config, &declared.allow)?;
            let PluginConfig { path, sha256, options, allow: grants, mut limits } = declared.clone();
            limits.disk.get_or_insert(Limits::THIRD_PARTY_DISK);
            let source = Source::File { path, sha256 };
            return Ok(Self { name: name.into(), world, source, options, grants, limits });
        }
        let (_, manifest) = sandbox
            .bundled()
            .find(|(bundled, _)| bundled.name == name && bundled.world == world)
            .with_context(|| format!("this build has no {world} of that name"))?;
        let mut options = config.reporter_options.clone();
        options.retain(|key, _| manifest.options.contains_key(key));
        manifest.fill_from_environment(&mut options);
        manifest.fill_defaults(&mut options);
        let limits = config.bundled_plugins.get(name).map(|plugin| plugin.limits.clone()).unwrap_or_default();
        let grants = manifest.grants_for(&options);
        Ok(Self { name: name.into(), world, source: Source::Bundled, options, grants, limits })
    }

    pub fn may_see(&self, kind: RecordKind) -> bool {
        !kind.carries_application_values() || self.is_granted(kind)
    }

    pub fn is_granted(&self, kind: RecordKind) -> bool {
        self.grants.records.iter().any(|granted| granted == "*" || granted == kind.name())
    }

    /// Where the operator names a private certificate authority.
    pub fn trust_option(&self) -> String {
        match self.source {
            Source::Bundled => "the reporter's `trust` option".into(),
            Source::File { .. } => format!("plugins.{}.allow.trust", self.name),
        }
    }

    /// What the operator can do about a missing grant.
    pub fn advice(&self, key: &str, value: &str) -> String {
        match self.source {
            Source::Bundled => "a bundled plugin reaches only what its options name".into(),
            Source::File { .. } => format!("to allow it, set plugins.{}.allow.{key}: {value}", self.name),
        }
    }
}

/// A plugin that could write the config or a plugin's code could give itself any grant, and one that
/// could write the cache could run machine code.
fn ensure_no_authority_is_writable(config: &Config, grants: &Grants) -> Result<()> {
    for granted in &grants.write {
        let directory = real_path(&granted.path);
        let config_file = config.config_file.iter().filter(|file| !is_url(file)).map(PathBuf::from);
        let plugin_files = config.plugins.values().map(|plugin| plugin.path.clone());
        let scanned = config.scanned_folders.iter().map(|folder| folder.join("*.wasm"));
        for path in config_file.chain(plugin_files).chain(scanned).chain(cache::location()) {
            // A link can be replaced where it lies, and written through where it leads.
            let places = [real_path(&path), real_path(&path.with_file_name(""))];
            if places.iter().any(|place| place.starts_with(&directory)) {
                bail!(
                    "its write grant {} covers {}, through which it could raise its own grants; \
                     grant a folder of its own",
                    granted.text,
                    path.display()
                );
            }
        }
    }
    Ok(())
}

/// Resolves links in as much of a path as exists.
fn real_path(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let resolved =
        |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone())
}
