//! The `probe` world: put [`#[probe]`](macro@crate::probe) on an `impl` block, and an attribute on each handler.
//!
//! ```
//! use sandweft_sdk::probe;
//! use sandweft_sdk::probe::Script;
//!
//! #[derive(Default)]
//! struct Orders;
//!
//! #[probe(name = "orders")]
//! impl Orders {
//!     #[payload(method = "com.acme.Orders.place(java.lang.String, int)")]
//!     fn place(#[param(0)] item: &str) -> String {
//!         format!("order {item}")
//!     }
//! }
//!
//! let mut script = Script::<Orders>::open(&[]).unwrap();
//! script.enter("place", &["tea".into()]).returns(&[]);
//! assert_eq!(script.take(), ["payload order tea"]);
//! ```

mod answers;
mod call;
mod objects;
mod payload;
mod runtime;
#[cfg(not(target_family = "wasm"))]
mod script;
mod value;

pub use call::{Call, ThreadState};
pub use payload::{IntoName, IntoPayload, Payload};
#[doc(hidden)]
pub use runtime::Runtime;
#[cfg(not(target_family = "wasm"))]
pub use script::Script;
use serde::de::DeserializeOwned;
pub use value::{FromValue, Object, Value};

use crate::Result;

/// What [`#[probe]`](macro@crate::probe) implements.
pub trait Probe: Sized {
    /// Its own options; see [`options`](crate::options).
    type Options: DeserializeOwned;

    /// The JSON that declares its interceptions.
    const DECLARATION: &'static str;

    /// The name of each interception's first handler.
    const HANDLERS: &'static [&'static str];

    /// Makes the probe.
    fn open(options: Self::Options) -> Result<Self>;

    /// Runs the handlers of an interception's entry.
    fn entered(&mut self, interception: u16, call: &mut Call, values: &[Value]);

    /// Runs the handlers of an interception's exit.
    fn exited(&mut self, interception: u16, call: &mut Call, values: &[Value]);

    /// Runs the handlers for a call that its group leaves out. `call` is the innermost open one.
    fn nested(&mut self, _interception: u16, _call: &mut Call, _values: &[Value]) {}

    /// One number for each telemetry line.
    fn poll(&mut self) -> Vec<f64>;

    /// Turns the name that was captured with an object into the one that records show.
    fn object_name(&mut self, captured: &str) -> String {
        captured.into()
    }

    /// Told that this many calls were dropped.
    fn gap(&mut self, _calls: u64) {}
}

/// Exports a [`Probe`], and puts its declaration where the host can read it.
#[doc(hidden)]
#[macro_export]
macro_rules! __export_probe {
    ($probe:ty, $manifest:expr) => {
        $crate::__manifest!($probe, $manifest);

        #[cfg(target_family = "wasm")]
        const _: () = {
            const JSON: &[u8] = <$probe as $crate::probe::Probe>::DECLARATION.as_bytes();
            #[unsafe(link_section = "sandweft:probe")]
            static DECLARATION: [u8; JSON.len()] = *JSON.first_chunk().unwrap();

            type Exports = $crate::sys::probe::Exports<$probe>;
            $crate::sys::probe::bindings::export_probe!(Exports);
        };
    };
}
