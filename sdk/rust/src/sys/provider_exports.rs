//! From the `providing` interface to [`ConfigProvider`].

use std::marker::PhantomData;

use self::bindings::exports::sandweft::plugin::providing as wit;
use crate::{ConfigProvider, Entry, Problem};

pub mod bindings {
    exports_of!("config-provider", "export_provider", "::sandweft_sdk::sys::provider::bindings");
}

pub struct Exports<P>(PhantomData<P>);

impl<P: ConfigProvider> wit::Guest for Exports<P> {
    fn provide(options: Vec<wit::Setting>, text: Option<String>) -> Result<wit::Provided, wit::Problem> {
        let provided = P::provide(super::start(options).map_err(Problem::new)?, text.as_deref())?;
        Ok(wit::Provided {
            entries: provided.entries.into_iter().map(Into::into).collect(),
            problems: provided.problems.into_iter().map(Into::into).collect(),
        })
    }
}

impl From<Entry> for wit::Entry {
    fn from(Entry { section, key, values, line }: Entry) -> Self {
        Self { section, key, values, line }
    }
}

impl From<Problem> for wit::Problem {
    fn from(Problem { message, line }: Problem) -> Self {
        Self { message, line }
    }
}
