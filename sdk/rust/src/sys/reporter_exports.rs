//! From the `reporting` interface to [`Reporter`].

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;

use self::bindings::exports::sandweft::plugin::reporting as wit;
use crate::{Batch, Failure, Reporter, Result};

pub mod bindings {
    exports_of!("reporter", "export_reporter", "::sandweft_sdk::sys::reporter::bindings");
}

pub struct Exports<R>(PhantomData<R>);

thread_local! {
    /// The open reporter. A static cannot be generic, hence `Any`.
    static OPEN: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
}

impl<R: Reporter + 'static> Exports<R> {
    fn with<T>(call: impl FnOnce(&mut R) -> T) -> T {
        OPEN.with_borrow_mut(|open| {
            call(open.as_mut().and_then(|open| open.downcast_mut()).expect("the host calls `open` first"))
        })
    }
}

impl<R: Reporter + 'static> wit::Guest for Exports<R> {
    fn open(options: Vec<wit::Setting>) -> Result<(), wit::Failure> {
        let reporter = R::open(super::start(options).map_err(Failure::from)?)?;
        OPEN.set(Some(Box::new(reporter)));
        Ok(())
    }

    fn report(batch: wit::Batch) -> Result<(), wit::Failure> {
        let batch = Batch { record_type: batch.record_type, count: batch.count, text: batch.lines };
        Ok(Self::with(|reporter| reporter.report(&batch))?)
    }

    fn flush() -> Result<(), wit::Failure> {
        Ok(Self::with(R::flush)?)
    }

    fn wake() {
        Self::with(R::wake);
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
