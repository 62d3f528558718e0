//! The names that HTTP probes give to URLs. A secret is planted in each place that must not show.
#![no_main]

sandweft_sdk::target!(|text: &str| {
    let (before, after) = text.split_once('\n').unwrap_or((text, ""));
    route::request(after, before);
    let shows_secret =
        |url: String| route::request("GET", &url).contains("hunter") && !text.contains("hunter");
    assert!(
        !shows_secret(format!("{before}?hunter{after}")) && !shows_secret(format!("{before}#hunter{after}"))
    );
    assert!(!shows_secret(format!("/{before};hunter{after}")));
    if !before.contains(['/', '?', '#']) {
        assert!(!shows_secret(format!("https://user:hunter{before}@host{after}")));
    }
});
