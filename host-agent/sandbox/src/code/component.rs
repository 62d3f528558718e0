//! What a `.wasm` file says of itself, read without compiling it.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sandweft_model::probe::Declaration;
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};

use super::manifest::Manifest;

/// The version of `wit/` that this host implements.
pub const WIT_VERSION: &str = "0.1.0";
const PACKAGE: &str = "sandweft:plugin/";
pub const MANIFEST_SECTION: &str = "sandweft:manifest";
const DECLARATION_SECTION: &str = "sandweft:probe";
const MAX_DECLARATION_BYTES: usize = 1 << 20;
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    Reporter,
    ConfigProvider,
    Probe,
}

impl World {
    fn exporting(interface: &str) -> Option<Self> {
        match interface {
            "reporting" => Some(Self::Reporter),
            "providing" => Some(Self::ConfigProvider),
            "probing" => Some(Self::Probe),
            _ => None,
        }
    }
}

impl fmt::Display for World {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Reporter => "reporter",
            Self::ConfigProvider => "config-provider",
            Self::Probe => "probe",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Inspection {
    pub world: World,
    /// The version of the WIT package that it was built for.
    pub wit_version: String,
    /// Empty if it has none.
    pub manifest: Manifest,
    /// A probe has one, and no other plugin does.
    pub declaration: Option<Declaration>,
    /// Interface names, with their versions.
    pub imports: Vec<String>,
    pub sha256: String,
}

impl Inspection {
    pub fn ensure_supported(&self) -> Result<()> {
        let series = |version: &'static str| version.rsplit_once('.').map_or(version, |(series, _)| series);
        let ours = series(WIT_VERSION);
        ensure!(
            self.wit_version.rsplit_once('.').is_some_and(|(theirs, _)| theirs == ours),
            "it was built for sandweft:plugin@{}, and this agent runs sandweft:plugin@{WIT_VERSION}; \
             rebuild it with this agent's WIT or SDK",
            self.wit_version
        );
        Ok(())
    }
}

/// Reads a plugin's file, up to the size limit.
pub fn read_plugin(path: &Path) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is not a file");
    ensure!(metadata.len() <= MAX_FILE_BYTES, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
    Ok(std::fs::read(path)?)
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// Describes a component, even one for another version of the WIT.
pub fn inspect(component: &[u8]) -> Result<Inspection> {
    ensure!(
        !Parser::is_core_wasm(component),
        "it is a core WebAssembly module, not a component; `sandweft plugin build` makes one"
    );
    ensure!(Parser::is_component(component), "it is not a WebAssembly component");
    let (mut depth, mut exported, mut imports, mut manifest) = (0, None, Vec::new(), None);
    let mut declaration = None;
    for payload in Parser::new(0).parse_all(component) {
        match payload.context("it is damaged or cut short")? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::CustomSection(section) if section.name() == MANIFEST_SECTION => {
                manifest = Some(Manifest::parse(section.data())?);
            }
            Payload::CustomSection(section) if section.name() == DECLARATION_SECTION => {
                declaration = Some(section.data())
            }
            Payload::ComponentImportSection(section) if depth == 1 => {
                for import in section {
                    imports.push(import?.name.name.to_owned());
                }
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                for export in section {
                    exported = exported.or(world_and_version(export?.name.name));
                }
            }
            _ => {}
        }
    }
    let Some((world, version)) = exported else {
        bail!("it is not a Sandweft plugin: it exports no interface of sandweft:plugin@{WIT_VERSION}");
    };
    let declared =
        || parse_declaration(declaration.context("it is a probe without a `sandweft:probe` section")?);
    Ok(Inspection {
        declaration: (world == World::Probe).then(declared).transpose()?,
        world,
        wit_version: version.to_owned(),
        manifest: manifest.unwrap_or_default(),
        imports,
        sha256: sha256(component),
    })
}

pub fn parse_declaration(json: &[u8]) -> Result<Declaration> {
    ensure!(
        json.len() <= MAX_DECLARATION_BYTES,
        "its declaration is larger than {} MiB",
        MAX_DECLARATION_BYTES >> 20
    );
    let declaration: Declaration = serde_json::from_slice(json).context("its declaration is not valid")?;
    declaration.check().map_err(anyhow::Error::msg)?;
    Ok(declaration)
}

fn world_and_version(export: &str) -> Option<(World, &str)> {
    let (interface, version) = export.strip_prefix(PACKAGE)?.split_once('@')?;
    Some((World::exporting(interface)?, version))
}

/// Wraps a core module that was built with wit-bindgen, as the SDK's are, into a component.
pub fn componentize(module: &[u8]) -> Result<Vec<u8>> {
    wit_component::ComponentEncoder::default().validate(true).module(module)?.encode()
}
