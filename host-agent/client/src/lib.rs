//! Finds JVMs, attaches the agent to them and runs commands in them. It needs no JDK.
//!
//! ```no_run
//! use sandweft_client::Client;
//! use sandweft_model::control::Command;
//!
//! let client = Client::find("com.acme.Shop", "dist/lib/libsandweft.so".into())?;
//! for reply in client.run(Command::parse("sysprop java.version")?)? {
//!     println!("{reply:?}");
//! }
//! # anyhow::Ok(())
//! ```

mod client;
mod folder;
mod hotspot;
mod library;
mod listing;
mod readiness;
mod target;

pub use client::{Client, Interrupter, Replies};
pub use library::unpack;
pub use listing::{Jvm, list_jvms};
