//! A timed operation, and the types that a handler can return for one.

use std::borrow::Cow;

use super::Object;

/// A timed operation. The agent sums payloads by name and type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Payload {
    /// What was done, such as a statement or a URL. A payload that ends without one is not recorded.
    pub name: Option<String>,
    /// Its event type, such as `read`.
    pub kind: &'static str,
    /// The control object that it belongs to.
    pub object: Option<Object>,
    /// How much it moved.
    pub bytes: u64,
    /// Whether it counts as an error. It does anyway if its call throws.
    pub failed: bool,
    /// Shown on its single event only, such as a status code.
    pub detail: Cow<'static, str>,
    pub(super) timing: Timing,
}

/// How a payload relates to one that is in progress around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Timing {
    #[default]
    Inherited,
    Restarted,
    Separate,
    Since(u64),
}

impl Payload {
    /// A payload for this call. If another of this probe is in progress around it, this one replaces
    /// that one and keeps its timing.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// A payload that an `#[additional]` handler will name.
    pub fn deferred() -> Self {
        Self::default()
    }

    /// Gives it an event type: a string, or an enum of your own that converts to one.
    #[inline]
    pub fn of_type(self, kind: impl Into<&'static str>) -> Self {
        Self { kind: kind.into(), ..self }
    }

    /// Binds it to a control object, which is opened on the spot if it is new.
    #[inline]
    pub fn on(self, object: impl Into<Option<Object>>) -> Self {
        Self { object: object.into(), ..self }
    }

    /// Says how much it moved.
    #[inline]
    pub fn bytes(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }

    /// Replaces the outer payload, and measures from this call's entry to the outer call's exit. The time
    /// that the outer call had spent is left out.
    pub fn restart_timing(self) -> Self {
        Self { timing: Timing::Restarted, ..self }
    }

    /// Leaves any outer payload alone: both are recorded.
    #[inline]
    pub fn separately(self) -> Self {
        Self { timing: Timing::Separate, ..self }
    }

    /// As [`separately`](Self::separately), but measured from an earlier [`Call::nanos`](super::Call::nanos),
    /// of any thread.
    pub fn since(self, nanos: u64) -> Self {
        Self { timing: Timing::Since(nanos), ..self }
    }
}

/// What a `#[split]` or `#[additional]` handler can return: a string, an `Option` of one, or nothing.
pub trait IntoName {
    /// None leaves the call alone.
    fn into_name(self) -> Option<String>;
}

/// What a `#[payload]` handler can return: a [`Payload`], its name, or an `Option` of either.
pub trait IntoPayload {
    /// None ignores the call.
    fn into_payload(self) -> Option<Payload>;
}

macro_rules! names {
    ($($text:ty),*) => {$(
        impl IntoName for $text {
            fn into_name(self) -> Option<String> {
                Some(self.into())
            }
        }

        impl IntoPayload for $text {
            fn into_payload(self) -> Option<Payload> {
                Some(Payload::new(self))
            }
        }
    )*};
}

names!(String, &str, Cow<'_, str>);

impl IntoName for () {
    fn into_name(self) -> Option<String> {
        None
    }
}

impl<T: IntoName> IntoName for Option<T> {
    fn into_name(self) -> Option<String> {
        self?.into_name()
    }
}

impl IntoPayload for Payload {
    fn into_payload(self) -> Option<Payload> {
        Some(self)
    }
}

impl<T: IntoPayload> IntoPayload for Option<T> {
    fn into_payload(self) -> Option<Payload> {
        self?.into_payload()
    }
}
