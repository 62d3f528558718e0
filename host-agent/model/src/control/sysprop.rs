//! `sysprop`

use std::collections::BTreeMap;

use clap::Args;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Args, Serialize, Deserialize)]
pub struct Sysprop {
    /// The property; without it, all are shown
    pub name: Option<String>,
    /// Its new value
    #[arg(allow_negative_numbers = true)]
    pub value: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Properties {
    pub props: BTreeMap<String, String>,
}
