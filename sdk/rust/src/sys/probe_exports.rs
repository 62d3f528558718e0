//! From the `probing` interface to [`Probe`].

use std::marker::PhantomData;

use self::bindings::exports::sandweft::plugin::probing as wit;
use super::{OPEN, with_open};
use crate::probe::{Probe, Runtime};

pub mod bindings {
    exports_of!("probe", "export_probe", "::sandweft_sdk::sys::probe::bindings");
}

pub struct Exports<P>(PhantomData<P>);

impl<P: Probe + 'static> wit::Guest for Exports<P> {
    fn open(options: Vec<wit::Setting>) -> Result<(), String> {
        let options = super::start(options).map_err(|error| error.to_string())?;
        let probe = P::open(options).map_err(|failure| failure.message)?;
        OPEN.set(Some(Box::new(Runtime::new(probe))));
        Ok(())
    }

    fn handle(events: wit::Flat) -> wit::Flat {
        let (words, text) = with_open(|runtime: &mut Runtime<P>| runtime.handle(&events.words, &events.text));
        wit::Flat { words, text }
    }

    fn poll() -> Vec<f64> {
        with_open(|runtime: &mut Runtime<P>| runtime.probe.poll())
    }
}
