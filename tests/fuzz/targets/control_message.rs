//! Both directions of the control socket.
#![no_main]

use sandweft_model::control::{self, Reply, Request};

sandweft_sdk::target!(|bytes| {
    let line = [bytes, b"\n"].concat();
    if let Ok(Some(Request { command, .. })) = control::read(&mut &line[..]) {
        assert!(!command.summary().is_empty());
        control::encode(&command).expect("a relay can pass it on");
    }
    if let Ok(Some(reply)) = control::read::<Reply>(&mut &line[..]) {
        control::encode(&reply).expect("a relay can pass it on");
    }
});
