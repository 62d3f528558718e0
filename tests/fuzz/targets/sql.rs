//! The JDBC probe's cleaning of statements and URLs. A secret is planted in each place that must not show.
#![no_main]

#[path = "../../../plugins/probes/jdbc/src/sql.rs"]
mod sql;

use sql::{Cache, Dialect, database};

sandweft_sdk::target!(|text: &str| {
    if text.contains("hunter") {
        return;
    }
    let (before, after) = text.split_once('\0').unwrap_or((text, ""));
    for dialect in [Dialect::Standard, Dialect::Unknown] {
        let cleaned = |sql: &str| Cache::default().without_values(sql, dialect);
        // Only a quoted name is kept with whatever it holds.
        assert!(text.contains(['"', '`']) || !cleaned(text).contains('\''));
        if !before.contains(['\'', '"', '`']) {
            assert!(!cleaned(&format!("{before} 'hunter'{after}")).contains("hunter"));
        }
    }
    let _ = (database(text), Dialect::of(text));
    for url in [
        format!("jdbc:mysql://user:hunter{before}@host{after}"),
        format!("jdbc:oracle:thin:user/hunter{before}@host{after}"),
        format!("jdbc:h2:{before};password=hunter{after}"),
        format!("jdbc:db2://host/db:password=hunter{text}"),
    ] {
        assert!(!database(&url).contains("hunter"), "{url:?}");
    }
});
