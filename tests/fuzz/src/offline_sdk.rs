//! The SDK with a scripted host: no target opens a socket, whatever address its input names.

#[path = "../../../sdk/rust/src/clock.rs"]
pub mod clock;
#[path = "../../../sdk/rust/src/http/mod.rs"]
pub mod http;
pub mod input;
#[path = "../../../sdk/rust/src/net.rs"]
pub mod net;
#[path = "../../../sdk/rust/src/random.rs"]
pub mod random;
pub mod sys;

mod address {
    pub use sdk::net::Address;
}

pub use sdk::*;
