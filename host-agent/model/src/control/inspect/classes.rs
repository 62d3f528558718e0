//! `sc`, `sm`, `classloader`, `dump`, `jad` and `retransform`

use std::io::Read;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::control::names::parse_loader_hash;

pub(super) const USUAL_LIMIT: usize = 100;

const MAX_CLASS_FILE_BYTES: u64 = 16 << 20;

/// Picks one class loader, where several have a class.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
pub struct LoaderChoice {
    /// Only this class loader, by the hash that `sc -d` shows
    #[arg(short = 'c', long = "hashcode", value_name = "HASH", value_parser = parse_loader_hash)]
    pub hash: Option<u32>,
    /// Only the class loader of this class, which must be the only one
    #[arg(long = "classLoaderClass", value_name = "CLASS", conflicts_with = "hash")]
    pub loader_class: Option<String>,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct ClassChoice {
    /// A class's whole name, with `*` for any text
    pub class: String,
    /// Names are regular expressions
    #[arg(short = 'E', long = "regex")]
    pub is_regex: bool,
    #[command(flatten)]
    pub loader: LoaderChoice,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Sc {
    #[command(flatten)]
    pub classes: ClassChoice,
    /// Show each class's origin, loader, supertypes and annotations
    #[arg(short = 'd', long)]
    pub details: bool,
    /// Also show its fields, with the values of static ones
    #[arg(short = 'f', long = "field")]
    pub fields: bool,
    /// How many levels of those values to expand
    #[arg(short = 'x', long = "expand", value_name = "LEVELS", default_value_t = 0)]
    pub depth: usize,
    /// The most classes to show details of
    #[arg(short = 'n', long = "limits", value_name = "N", default_value_t = USUAL_LIMIT)]
    pub limit: usize,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Sm {
    #[command(flatten)]
    pub classes: ClassChoice,
    /// A method's name, with `*` for any text
    pub method: Option<String>,
    /// Show modifiers, types, annotations and declared exceptions
    #[arg(short = 'd', long)]
    pub details: bool,
    /// The most classes to list the methods of
    #[arg(short = 'n', long = "limits", value_name = "N", default_value_t = USUAL_LIMIT)]
    pub limit: usize,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Classloader {
    /// List each loader, not each type of loader
    #[arg(short = 'l')]
    pub list: bool,
    /// Show the loaders as a tree of parents
    #[arg(short = 't')]
    pub tree: bool,
    /// List each loader's classes too
    #[arg(short = 'a')]
    pub all: bool,
    /// Alone, these show a loader's URLs
    #[command(flatten)]
    pub loader: LoaderChoice,
    /// Show every place where the loader finds this resource
    #[arg(short = 'r', long)]
    pub resource: Option<String>,
    /// Load this class, without initialising it
    #[arg(long, value_name = "CLASS", conflicts_with = "resource")]
    pub load: Option<String>,
    /// Count the classes that each jar or folder has supplied, which shows those that are unused
    #[arg(long, conflicts_with_all = ["resource", "load", "tree", "all"])]
    pub url_stat: bool,
    /// List the classes with the jar or folder that each came from
    #[arg(long, conflicts_with_all = ["resource", "load", "tree", "all", "url_stat"])]
    pub url_classes: bool,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Dump {
    #[command(flatten)]
    pub classes: ClassChoice,
    /// The folder for the class files, where this command runs
    #[arg(short = 'd', long, default_value = "classdump")]
    pub directory: PathBuf,
    /// The most classes to save
    #[arg(short = 'l', long, value_name = "N", default_value_t = 50)]
    pub limit: usize,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Jad {
    #[command(flatten)]
    pub classes: ClassChoice,
    /// Only this method; needs CFR
    pub method: Option<String>,
    /// Leave out the class's loader and origin
    #[arg(long)]
    pub source_only: bool,
    /// Whether statements are marked with their lines in the original source
    #[arg(long = "lineNumber", default_value_t = true, action = clap::ArgAction::Set, value_name = "BOOL")]
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    pub line_numbers: bool,
    /// Also save the class files in this folder, where this command runs
    #[arg(short = 'd', long)]
    pub directory: Option<PathBuf>,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Retransform {
    /// Class files, where this command runs. Only method bodies may differ from the running class
    #[arg(group = "what", value_name = "FILE", value_parser = read_class_file)]
    pub files: Vec<Bytes>,
    /// List the swaps that are in force
    #[arg(short = 'l', long, group = "what")]
    pub list: bool,
    /// Undo the swap with this id
    #[arg(short = 'd', long, value_name = "ID", group = "what")]
    pub delete: Option<u32>,
    /// Undo all swaps
    #[arg(long = "deleteAll", group = "what")]
    pub delete_all: bool,
    #[command(flatten)]
    pub loader: LoaderChoice,
}

fn read_class_file(path: &str) -> Result<Bytes, String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_CLASS_FILE_BYTES + 1).read_to_end(&mut bytes));
    match read.map_err(|error| error.to_string())? as u64 {
        _ if !bytes.starts_with(&[0xca, 0xfe, 0xba, 0xbe]) => {
            Err("it is not a class file; compile it first".into())
        }
        length if length > MAX_CLASS_FILE_BYTES => {
            Err(format!("it is over {} MB", MAX_CLASS_FILE_BYTES >> 20))
        }
        _ => Ok(Bytes(bytes)),
    }
}

/// Base64 in JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Bytes(pub Vec<u8>);

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClassFacts {
    pub name: String,
    pub loader_hash: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<ClassDetails>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ClassDetails {
    /// The jar or folder that it came from.
    pub code_source: Option<String>,
    pub modifiers: String,
    pub annotations: Vec<String>,
    pub interfaces: Vec<String>,
    /// Nearest first, as are the loaders.
    pub superclasses: Vec<String>,
    pub loaders: Vec<String>,
    pub fields: Vec<FieldFacts>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldFacts {
    pub name: String,
    /// As in source, such as `private static int count`.
    pub declaration: String,
    /// Only for a static field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MethodFacts {
    pub class_name: String,
    pub name: String,
    pub descriptor: String,
    /// As in source, with annotations, modifiers and exceptions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LoaderView {
    Types,
    List,
    Tree,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LoaderFacts {
    pub class_name: String,
    /// In hexadecimal; `0` is the boot loader.
    pub hash: String,
    pub parent_hash: Option<String>,
    pub class_count: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
}

/// A jar or folder of one loader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub url: String,
    pub loader_hash: String,
    /// Of those that are loaded now.
    pub class_count: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bytecode {
    pub class: ClassFacts,
    pub bytes: Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Swap {
    pub id: u32,
    pub class_name: String,
    pub loader_hash: String,
}
