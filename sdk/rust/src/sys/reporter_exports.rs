//! From the `reporting` interface to [`Reporter`].

use std::any::Any;
use std::marker::PhantomData;

use self::bindings::exports::sandweft::plugin::reporting as wit;
use super::{OPEN, with_open};
use crate::{Batch, Failure, Reporter, Result};

pub mod bindings {
    exports_of!("reporter", "export_reporter", "::sandweft_sdk::sys::reporter::bindings");
}

pub struct Exports<R>(PhantomData<R>);

impl<R: Reporter + 'static> wit::Guest for Exports<R> {
    fn open(options: Vec<wit::Setting>) -> Result<(), wit::Failure> {
        let reporter = R::open(super::start(options).map_err(Failure::from)?)?;
        OPEN.set(Some(Box::new(reporter)));
        Ok(())
    }

    fn report(batch: wit::Batch) -> Result<(), wit::Failure> {
        let batch = Batch { record_type: batch.record_type, count: batch.count, text: batch.lines };
        Ok(with_open(|reporter: &mut R| reporter.report(&batch))?)
    }

    fn flush() -> Result<(), wit::Failure> {
        Ok(with_open(R::flush)?)
    }

    fn wake() {
        with_open(R::wake);
    }

    fn close() {
        if let Some(Ok(reporter)) = OPEN.take().map(<Box<dyn Any>>::downcast::<R>) {
            reporter.close();
        }
    }
}

impl From<Failure> for wit::Failure {
    fn from(Failure { message, retry, delivered }: Failure) -> Self {
        Self { message, retry, delivered }
    }
}
