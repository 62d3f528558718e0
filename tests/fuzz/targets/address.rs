//! Addresses, sizes and durations as plugins read them, and as the host reads the same text.
#![no_main]

#[path = "../../../host-agent/sandbox/src/address.rs"]
mod address;
#[path = "../../../host-agent/sandbox/src/text.rs"]
mod text;

use sandweft_model::units;
use sandweft_sdk::net::Address;
use sandweft_sdk::options::{self, CommaList, Interval, Size};
use serde::de::DeserializeOwned;

fn option<T: DeserializeOwned>(text: &str) -> Option<T> {
    #[derive(serde::Deserialize)]
    struct Options<T> {
        key: T,
    }
    options::parse([("key".to_owned(), vec![text.to_owned()])]).ok().map(|Options { key }| key)
}

sandweft_sdk::target!(|text: &str| {
    let granted = address::of_server(text);
    if let (Ok(dialled), Some((host, port))) = (text.parse::<Address>(), granted) {
        let grant = address::join(host, port.unwrap_or(1));
        // The grant that an option brings never covers another host than the one that it names.
        if address::permit_name(&[grant], "other.test", 1).is_some() {
            assert!(host.contains('*') || dialled.host.eq_ignore_ascii_case("other.test"));
        }
    }
    if let (Some(Size(bytes)), Ok(hosts)) = (option(text), units::parse_size(text)) {
        assert_eq!(bytes, hosts);
    }
    if let (Some(Interval(duration)), Ok(hosts)) = (option(text), units::parse_duration(text)) {
        assert_eq!(duration.as_millis(), hosts.as_millis());
    }
    let _ =
        (option::<CommaList<Address>>(text), option::<u16>(text), option::<bool>(text), option::<f64>(text));
});
