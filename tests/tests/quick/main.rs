//! The end-to-end tests of `make test`. `make test-all` runs them again on the other JDKs.

mod arguments;
mod attach;
mod bad_input;
mod cli_check;
mod cli_fold;
mod cli_plugin;
mod cli_profiler;
mod cli_run;
mod coexistence;
mod config_file;
mod durations;
mod exit;
mod expressions;
mod identity;
mod inspect;
mod loading;
mod matching;
mod old_records;
mod output;
mod plugins;
mod probes;
mod profiles;
mod records;
mod remote;
mod report;
mod sampling;
mod sessions;
mod third_party;
mod tracing;
mod watching;
mod weaving;

use std::collections::BTreeMap;

/// The map that [`sandweft_tests::Records`] gives for these counts.
fn counts<const N: usize>(pairs: [(&str, u64); N]) -> BTreeMap<String, u64> {
    sandweft_tests::probes::counts(&pairs)
}
