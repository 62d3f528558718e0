//! Redaction of command lines. A secret is planted in each place that must not show.
#![no_main]

use sandweft_model::secrets::{redact_argument, redact_arguments};

sandweft_sdk::target!(|text: &str| {
    redact_arguments(&text.split('\n').map(String::from).collect::<Vec<_>>());
    if !text.contains("hunter") {
        for argument in [
            format!("-Ddb.password=hunter{text}"),
            format!("{text},password=hunter"),
            format!("https://user:hunter@host/{text}"),
        ] {
            assert!(!redact_argument(&argument).contains("hunter"), "{argument:?}");
        }
    }
});
