//! Responses to the SDK's HTTP client.
#![no_main]

use sandweft_sdk::http::{Client, MAX_BODY_BYTES};
use sandweft_sdk::sys::with_peer;

sandweft_sdk::target!(|bytes| {
    for method in ["POST", "HEAD"] {
        with_peer(bytes, || {
            let mut client = Client::new(&"http://server.test".parse().unwrap()).unwrap();
            if let Ok(response) = client.request(method, "", None) {
                assert!(
                    response.status >= 200 && response.body.len() <= bytes.len().min(MAX_BODY_BYTES as usize)
                );
                assert_eq!(response.status < 300, response.success().is_ok());
            }
        });
    }
});
