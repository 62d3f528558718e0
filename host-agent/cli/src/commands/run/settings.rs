//! The agent's options for one run: what the user set, over defaults that give a useful profile.

use anyhow::{Context, bail};
use sandweft_model::entry::literal;
use sandweft_model::{Config, Entry};

use crate::pair::Pair;

const DEFAULTS: &[(&str, &str)] = &[
    ("outputDir", "sandweft-out"),
    ("enableRolling", "true"),
    ("metricInterval", "1s"),
    ("sampleInterval", "10"),
    ("cpuInterval", "10"),
    ("ioProfiling", "true"),
    ("threadProfiling", "true"),
    // The summary says where the records are.
    ("logLevel", "warn"),
];

/// Tells this run's records from those of earlier or simultaneous runs in the same folder.
const RUN_LABEL: &str = "labels.sandweftRun";

pub struct Settings {
    pub entries: Vec<Entry>,
    pub run_id: String,
}

impl Settings {
    pub fn new(output: Option<&str>, pairs: &[String]) -> anyhow::Result<Self> {
        let mut entries = pairs.iter().map(|pair| entry(pair)).collect::<anyhow::Result<Vec<_>>>()?;
        entries.extend(output.map(|folder| Entry::literal("outputDir", folder)));
        for (key, value) in DEFAULTS {
            if !entries.iter().any(|entry| entry.key == *key) {
                entries.push(Entry::option(*key, *value));
            }
        }
        for entry in
            entries.iter_mut().filter(|entry| matches!(entry.key.as_str(), "outputDir" | "configFile"))
        {
            anchor(&mut entry.values[0])?;
        }
        let run_id = format!("{:016x}", fastrand::u64(..));
        entries.extend([Entry::option("reporter", "file"), Entry::option(RUN_LABEL, &run_id)]);
        Ok(Self { entries, run_id })
    }
}

fn entry(pair: &str) -> anyhow::Result<Entry> {
    let Pair { key, value } = Pair::parse("--set", pair)?;
    // The value is taken whole, so a pasted option string would silently become one tag or folder.
    let mut later_keys = value.split(',').skip(1).filter_map(|piece| Some(piece.split_once('=')?.0.trim()));
    if let Some(next) = later_keys.find(|key| Config::KEYS.contains(key) || *key == "outputDir") {
        bail!("--set takes one option; give `{next}` a --set of its own");
    }
    Ok(Entry::option(key, value))
}

/// Makes a relative path absolute, since a launch script may change folder.
fn anchor(path: &mut String) -> anyhow::Result<()> {
    // URLs, variables and `~` are left for the config to take or refuse.
    let is_variable = path.starts_with("${");
    if !path.is_empty() && !path.starts_with(['/', '~']) && !is_variable && !path.contains(":/") {
        let here = std::env::current_dir().context("cannot tell the current folder")?;
        let here = here.to_str().context("the current folder's name is not UTF-8; give absolute paths")?;
        *path = format!("{}/{path}", literal(here.trim_end_matches('/')));
    }
    Ok(())
}
