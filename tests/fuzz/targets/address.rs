//! Addresses, sizes and durations as plugins read them, and as the host reads the same text.
#![no_main]

#[path = "../../../host-agent/sandbox/src/address.rs"]
mod address;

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
    let granted = address::of_server(text.trim());
    if let Ok(Address { host, port: Some(port), .. }) = text.parse()
        && port != 0
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !text.contains(['[', ']'])
    {
        // What a plugin dials for an option is what the option grants.
        assert_eq!(granted, Some((host.as_str(), Some(port))));
    }
    address::permit_name(&[text.into()], "server.test", 1);
    if let (Some(Size(bytes)), Ok(hosts)) = (option(text), units::parse_size(text)) {
        assert_eq!(bytes, hosts);
    }
    if let (Some(Interval(duration)), Ok(hosts)) = (option(text), units::parse_duration(text)) {
        assert_eq!(duration.as_millis(), hosts.as_millis());
    }
    let _ =
        (option::<CommaList<Address>>(text), option::<u16>(text), option::<bool>(text), option::<f64>(text));
});
