//! The commands that follow calls by weaving: `watch`, `trace`, `stack`, `monitor`, `tt` and `reset`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use serde::{Deserialize, Serialize};

use super::names::parse_loader_hash;
use crate::expression::{Expression, Node};
use crate::units::{parse_duration, parse_size};

/// The most that one result may hold of the application's values.
pub const MAX_VALUE_BYTES: u64 = 10 << 20;
pub const USUAL_LIMIT: u64 = 100;
const LONGEST: Duration = Duration::from_secs(365 * 86_400);

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Methods {
    /// The class, with its package; `*` is any text. Subtypes match too
    pub class: String,
    /// The method; `*` is any text, and `<init>` the constructors. All overloads match
    pub method: String,
}

/// What all of these commands take.
#[derive(Clone, Debug, Args, Serialize, Deserialize)]
#[command(next_help_heading = "Matching and limits")]
pub struct Following {
    /// The names are regular expressions
    #[arg(short = 'E', long)]
    pub regex: bool,
    /// Leave out the classes that match this
    #[arg(long, value_name = "CLASS")]
    pub exclude_class_pattern: Option<String>,
    /// Wait for classes to be loaded, even if a name looks misspelt
    #[arg(short = 'L', long)]
    pub lazy: bool,
    /// The most classes to weave
    #[arg(short = 'm', long, alias = "maxMatch", default_value_t = 50, value_name = "N")]
    pub max_match: usize,
    /// End after this many results
    #[arg(short = 'n', long, default_value_t = USUAL_LIMIT, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub limits: u64,
    /// End after this long, such as 30 or 5m [background jobs: 1d]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// Stop if the application's threads spend more than this share of the JVM's CPUs on the command
    #[arg(long, default_value_t = 5.0, value_name = "PERCENT", value_parser = parse_percent)]
    pub budget: f64,
    /// Say each second how many calls the condition turned down
    #[arg(short = 'v', long)]
    pub verbose: bool,
    /// Run on in the JVM, and append the results to this file as JSON lines
    #[arg(long, value_name = "FILE")]
    pub background: Option<PathBuf>,
    /// The most that a background job writes
    #[arg(long, default_value = "64mb", value_name = "SIZE", value_parser = parse_size)]
    pub max_file: u64,
}

#[derive(Clone, Copy, Debug, Args, Serialize, Deserialize)]
#[command(next_help_heading = "Matching and limits")]
pub struct Loader {
    /// Only the classes of the loader with this hash, which `sc -d` shows
    #[arg(short = 'c', long = "classloader", value_name = "HASH", value_parser = parse_loader_hash)]
    pub hash: Option<u32>,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Watch {
    #[command(flatten)]
    pub methods: Methods,
    /// What to show [default: {params, target, returnObj}, and throwExp if the call threw]
    pub expression: Option<Expression>,
    /// Only the calls for which this is true, such as '#cost > 100'
    pub condition: Option<Expression>,
    /// Report at entry
    #[arg(short = 'b', long)]
    pub before: bool,
    /// Report at a normal return
    #[arg(short = 's', long)]
    pub success: bool,
    /// Report at an exception
    #[arg(short = 'e', long)]
    pub exception: bool,
    /// Report at either exit, which is the default
    #[arg(short = 'f', long)]
    pub finish: bool,
    /// How many levels of objects to open
    #[arg(short = 'x', long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u8).range(..=8))]
    pub expand: u8,
    /// The most that one result holds
    #[arg(short = 'M', long, alias = "sizeLimit", default_value = "1mb", value_name = "SIZE", value_parser = parse_value_size)]
    pub size_limit: u64,
    #[command(flatten)]
    pub loader: Loader,
    #[command(flatten)]
    pub following: Following,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Trace {
    #[command(flatten)]
    pub methods: Methods,
    /// Only the calls for which this is true, such as '#cost > 100'
    pub condition: Option<Expression>,
    /// How many levels of calls to follow
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u8).range(1..=16))]
    pub depth: u8,
    /// Whether calls into the JDK are left out
    #[arg(long = "skipJDKMethod", default_value_t = true, action = clap::ArgAction::Set, value_name = "BOOL")]
    pub skip_jdk: bool,
    /// Also time all methods of these classes, wherever under the call they run. It may repeat
    #[arg(short = 'p', long = "path", value_name = "CLASS")]
    pub paths: Vec<String>,
    /// Add the method to the trees of the trace that is this job, for as long as both run
    #[arg(long = "listenerId", value_name = "JOB", conflicts_with = "condition")]
    pub listener_id: Option<u64>,
    #[command(flatten)]
    pub loader: Loader,
    #[command(flatten)]
    pub following: Following,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Stack {
    #[command(flatten)]
    pub methods: Methods,
    /// Only the calls for which this is true, such as '#cost > 100'
    pub condition: Option<Expression>,
    #[command(flatten)]
    pub loader: Loader,
    #[command(flatten)]
    pub following: Following,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Monitor {
    #[command(flatten)]
    pub methods: Methods,
    /// Only the calls for which this is true
    pub condition: Option<Expression>,
    /// The length of a period, such as 5 or 500ms; -n counts periods
    #[arg(short = 'c', long, default_value = "60", value_name = "SECONDS", value_parser = parse_seconds)]
    pub cycle: Duration,
    /// Test the condition at entry
    #[arg(short = 'b', long)]
    pub before: bool,
    /// Only the classes of the loader with this hash, which `sc -d` shows
    #[arg(long, value_name = "HASH", value_parser = parse_loader_hash)]
    pub classloader: Option<u32>,
    #[command(flatten)]
    pub following: Following,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
#[command(group = clap::ArgGroup::new("action").required(true).args(["record", "list", "search", "index", "delete_all"]))]
pub struct TimeTunnel {
    /// Record calls, as copies that later changes do not reach
    #[arg(short = 't', long = "time-tunnel", requires_all = ["class", "method"])]
    pub record: bool,
    /// With -t: the class, with its package; `*` is any text
    #[arg(conflicts_with_all = ["list", "search", "index", "delete_all"])]
    pub class: Option<String>,
    /// With -t: the method
    pub method: Option<String>,
    /// With -t: only the calls for which this is true
    pub condition: Option<Expression>,
    /// With -t: how many levels of each argument, receiver and result to copy
    #[arg(short = 'x', long, default_value_t = 3, value_name = "N", value_parser = value_parser!(u8).range(..=8))]
    pub expand: u8,
    /// With -t: the most that is copied of each
    #[arg(short = 'M', long, alias = "sizeLimit", default_value = "64kb", value_name = "SIZE", value_parser = parse_value_size)]
    pub size_limit: u64,
    /// List the recorded calls
    #[arg(short = 'l', long)]
    pub list: bool,
    /// List the recorded calls for which this is true, such as 'params[0].id == 7'
    #[arg(short = 's', long, alias = "search-express", value_name = "CONDITION", value_parser = parse_about_copies)]
    pub search: Option<Expression>,
    /// With -i, -l or -s: what to show of each, such as 'params[0].customer'
    #[arg(short = 'w', long, alias = "watch-express", value_name = "EXPR", value_parser = parse_about_copies)]
    #[arg(conflicts_with_all = ["record", "delete", "delete_all"])]
    pub watch: Option<Expression>,
    /// Show this recorded call
    #[arg(short = 'i', long)]
    pub index: Option<u64>,
    /// With -i: forget it
    #[arg(short = 'd', long, conflicts_with_all = ["record", "list", "search", "delete_all"])]
    pub delete: bool,
    /// Forget all recorded calls
    #[arg(long)]
    pub delete_all: bool,
    /// Arthas's replay, which needs live objects.
    #[arg(short = 'p', hide = true, num_args = 0..=1, default_missing_value = "", value_parser = refuse_replay)]
    pub replay: Option<String>,
    #[command(flatten)]
    pub loader: Loader,
    #[command(flatten)]
    pub following: Following,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Reset {
    /// Only the commands that have woven a class that matches this
    pub class: Option<String>,
    /// The name is a regular expression
    #[arg(short = 'E', long)]
    pub regex: bool,
}

/// As in Arthas, a bare number is seconds.
pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let unit = if text.ends_with(|c: char| c.is_ascii_digit()) { "s" } else { "" };
    let duration = parse_duration(&format!("{text}{unit}")).ok();
    let duration = duration.filter(|duration| (Duration::from_millis(1)..=LONGEST).contains(duration));
    duration.ok_or_else(|| "write seconds, or a number with ms, s, m, h or d, from 1ms to 365d".into())
}

fn refuse_replay(_: &str) -> Result<String, &'static str> {
    Err("records are copies, so they cannot be replayed; call the method with `vmtool` or `ognl`")
}

fn parse_about_copies(text: &str) -> Result<Expression, String> {
    fn tests_a_type(node: &Node) -> bool {
        matches!(node, Node::InstanceOf(..)) || node.children().into_iter().any(tests_a_type)
    }
    let expression = text.parse::<Expression>().map_err(|error| error.to_string())?;
    if tests_a_type(expression.root()) {
        return Err(
            "a copy does not know its supertypes; compare `x.class.name` in place of `instanceof`".into()
        );
    }
    Ok(expression)
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent =
        text.trim_end_matches('%').parse().ok().filter(|percent| *percent > 0.0 && *percent <= 100.0);
    percent.ok_or_else(|| "write a percentage above 0; 100 turns the check off".into())
}

fn parse_value_size(text: &str) -> Result<u64, String> {
    let size = Some(parse_size(text)?).filter(|size| (64..=MAX_VALUE_BYTES).contains(size));
    size.ok_or_else(|| format!("write a size from 64 bytes to {}mb", MAX_VALUE_BYTES >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_is_seconds() {
        assert_eq!(
            ["5", "0.5", "250ms", "2m"].map(|text| parse_seconds(text).unwrap().as_millis()),
            [5000, 500, 250, 120_000]
        );
        assert!(["0", "-1", "soon", "9999d"].iter().all(|text| parse_seconds(text).is_err()));
    }
}
