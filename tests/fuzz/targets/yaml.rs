//! The config file, and the config that comes of it. Windows's line ends and byte-order mark change nothing.
#![no_main]

#[path = "../src/config.rs"]
mod config;
#[path = "../../../plugins/config/yaml/src/entries.rs"]
mod entries;
#[path = "../../../plugins/config/yaml/src/tree.rs"]
mod tree;

use sandweft_model::{Entry, Origin};
use sandweft_sdk::Provided;

fn read(text: &str) -> Option<Provided> {
    entries::of(&tree::parse(text).ok()?).ok()
}

sandweft_sdk::target!(|text: &str| {
    let Some(provided) = read(text) else { return };
    if !text.contains('\r') {
        assert_eq!(read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).as_ref(), Some(&provided));
    }
    let entries = provided.entries.into_iter().map(|entry| Entry {
        section: entry.section,
        key: entry.key,
        values: entry.values,
        origin: Origin::File { path: "conf/sandweft.yaml".into(), line: Some(entry.line) },
    });
    config::resolve(&[], &entries.collect::<Vec<_>>());
});
