//! `getstatic`, `ognl` and `vmtool`

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::classes::{ClassChoice, LoaderChoice};
use crate::expression::{Expression, SyntaxError};

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Getstatic {
    #[command(flatten)]
    pub classes: ClassChoice,
    /// The field's name, with `*` for any text
    pub field: String,
    /// An expression that starts from the field's value, such as size() or #this["key"]
    #[arg(value_parser = checked_about_a_value)]
    pub expression: Option<String>,
    /// How many levels to expand
    #[arg(short = 'x', long = "expand", value_name = "LEVELS", default_value_t = 1)]
    pub depth: usize,
}

fn checked_about_a_value(text: &str) -> Result<String, SyntaxError> {
    Expression::about_a_value(text).map(String::from)
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Ognl {
    /// Such as @com.acme.Config@LIMIT or @java.lang.System@getProperty("user.dir")
    pub expression: Expression,
    #[command(flatten)]
    pub loader: LoaderChoice,
    /// How many levels to expand
    #[arg(short = 'x', long = "expand", value_name = "LEVELS", default_value_t = 1)]
    pub depth: usize,
}

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Vmtool {
    /// heapAnalyze collects garbage, and shows the classes that take the most room
    #[arg(short = 'a', long, default_value = "getInstances")]
    pub action: Action,
    /// The class whose instances to find, with those of its subtypes
    #[arg(
        long = "className",
        value_name = "CLASS",
        required_unless_present = "action",
        required_if_eq("action", "getInstances")
    )]
    pub class: Option<String>,
    #[command(flatten)]
    pub loader: LoaderChoice,
    /// What to show of them
    #[arg(long = "express", default_value = "instances")]
    pub expression: Expression,
    /// The most instances to find; -1 is 100,000
    #[arg(short = 'l', long, default_value_t = 10, allow_negative_numbers = true)]
    pub limit: i64,
    /// How many levels to expand
    #[arg(short = 'x', long = "expand", value_name = "LEVELS", default_value_t = 1)]
    pub depth: usize,
    /// The thread to interrupt
    #[arg(short = 't', long = "threadId", value_name = "ID", required_if_eq("action", "interruptThread"))]
    pub thread: Option<i64>,
    /// With heapAnalyze: how many of the largest classes to show
    #[arg(long = "classNum", value_name = "N", default_value_t = 20)]
    pub class_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[value(rename_all = "camelCase")]
pub enum Action {
    GetInstances,
    ForceGc,
    InterruptThread,
    HeapAnalyze,
}

/// The reachable objects, and the classes that take the most room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Histogram {
    pub instances: u64,
    pub bytes: u64,
    pub classes: Vec<ClassShare>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClassShare {
    pub class_name: String,
    pub instances: u64,
    /// Of the instances themselves, not of what they refer to.
    pub bytes: u64,
}
