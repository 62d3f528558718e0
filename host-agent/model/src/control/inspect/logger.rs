//! `logger`

use clap::Args;
use serde::{Deserialize, Serialize};

use super::classes::LoaderChoice;

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Logger {
    /// Only this logger; the root is ROOT
    #[arg(short = 'n', long)]
    pub name: Option<String>,
    /// Set its level, such as debug or warn, until the JVM ends
    #[arg(short = 'l', long, requires = "name")]
    pub level: Option<String>,
    /// Also list the loggers that have no appender
    #[arg(long)]
    pub include_no_appender: bool,
    #[command(flatten)]
    pub loader: LoaderChoice,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LoggerFacts {
    pub framework: String,
    pub loader_hash: String,
    pub name: String,
    /// None if it takes its parent's.
    pub level: Option<String>,
    pub effective_level: Option<String>,
    pub appenders: Option<Vec<String>>,
}
