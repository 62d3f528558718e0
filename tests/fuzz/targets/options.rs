//! The option string, and the config that comes of it.
#![no_main]

#[path = "../src/config.rs"]
mod config;

use sandweft_model::options;

sandweft_sdk::target!(|text: &str| {
    let (entries, problems) = options::parse(text);
    problems.iter().for_each(config::is_one_line);
    // `sandweft attach` and `run` write entries out again for the agent.
    if problems.is_empty() {
        assert_eq!(options::parse(&options::format(&entries)), (entries.clone(), Vec::new()));
    }
    config::resolve(&entries, &[]);
});
