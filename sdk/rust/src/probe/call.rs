//! What a handler can do, beside returning a name.

use std::any::Any;
use std::time::Duration;

use super::answers::{self, Answers};
use super::objects::{Life, Objects};
use super::payload::Timing;
use super::{IntoName, IntoPayload, Object, Payload};

/// What samples of a thread can be counted as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadState {
    /// Running, or ready to.
    Runnable,
    /// Waiting for another thread.
    Waiting,
    /// Waiting for a lock.
    Blocked,
    /// Waiting for the network.
    NetIo,
}

/// An intercepted call that has not ended.
#[derive(Default)]
pub(super) struct Frame {
    pub entered: u64,
    /// The payload that ends with this call, and when it began.
    pub payload: Option<(Payload, u64)>,
    /// A split's payload is never replaced by an inner one.
    pub is_split: bool,
    /// The outer frame whose payload this call has replaced.
    pub replaced: Option<usize>,
    pub guards: Vec<Box<dyn Any>>,
}

/// The intercepted call. A handler gets it by taking a parameter of type `&mut Call`.
pub struct Call<'a> {
    /// The thread's open calls, with this one last.
    pub(super) frames: &'a mut [Frame],
    pub(super) objects: &'a mut Objects,
    pub(super) answers: &'a mut Answers,
    pub(super) thread: u64,
    pub(super) nanos: u64,
    pub(super) threw: bool,
}

impl Call<'_> {
    /// The id of the Java thread.
    pub fn thread(&self) -> u64 {
        self.thread
    }

    /// When the application was at this point, in monotonic nanoseconds.
    pub fn nanos(&self) -> u64 {
        self.nanos
    }

    /// The time since this call's entry.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.nanos.saturating_sub(self.frames[self.index()].entered))
    }

    /// Whether this is an exit by an exception.
    pub fn threw(&self) -> bool {
        self.threw
    }

    /// Keeps a value until this call ends, however it ends. Its own exit handlers, and the handlers of
    /// calls nested in it, find it by its type.
    pub fn guard<T: Any>(&mut self, value: T) {
        self.frame().guards.push(Box::new(value));
    }

    /// The innermost [`guard`](Self::guard) of this type on this thread.
    pub fn guarded<T: Any>(&mut self) -> Option<&mut T> {
        let mut guards = self.frames.iter_mut().rev().flat_map(|frame| frame.guards.iter_mut().rev());
        guards.find_map(|guard| guard.downcast_mut())
    }

    /// The payload that this call has made, to complete at its exit.
    #[inline]
    pub fn payload(&mut self) -> Option<&mut Payload> {
        let index = self.frame().replaced.unwrap_or(self.index());
        self.frames[index].payload.as_mut().map(|(payload, _)| payload)
    }

    /// The payload in progress around this call.
    pub fn outer_payload(&mut self) -> Option<&mut Payload> {
        let outer = self.outer()?;
        self.frames[outer].payload.as_mut().map(|(payload, _)| payload)
    }

    /// The name of the innermost split around this call that is also a payload, and when it began.
    pub fn outer_split(&self) -> Option<(&str, u64)> {
        let frame = self.frames[..self.index()].iter().rfind(|frame| frame.is_split)?;
        frame.payload.as_ref().and_then(|(payload, start)| Some((payload.name.as_deref()?, *start)))
    }

    /// Does what returning a payload from a `#[payload]` handler does.
    pub fn record(&mut self, payload: impl IntoPayload) {
        let Some(mut payload) = payload.into_payload() else { return };
        let entered = self.frame().entered;
        match (payload.timing, self.outer()) {
            (Timing::Inherited | Timing::Restarted, Some(outer)) => {
                self.frame().replaced = Some(outer);
                let Some((old, start)) = &mut self.frames[outer].payload else { return };
                if payload.timing == Timing::Restarted {
                    *start = entered;
                }
                payload.name = payload.name.or(old.name.take());
                *old = payload;
            }
            (Timing::Since(start), _) => self.frame().payload = Some((payload, start)),
            _ => self.frame().payload = Some((payload, entered)),
        }
    }

    /// Does what returning a name from an `#[additional]` handler does.
    pub fn rename(&mut self, name: impl IntoName) {
        if let (Some(name), Some(payload)) = (name.into_name(), self.payload()) {
            payload.name = Some(name);
        }
    }

    #[doc(hidden)]
    #[inline]
    pub fn split(&mut self, name: impl IntoName, with_payload: bool) {
        let Some(name) = name.into_name() else { return };
        self.answers.push(answers::SPLIT, 0, &name, None);
        if with_payload {
            let frame = self.frame();
            (frame.payload, frame.is_split) = (Some((Payload::new(name), frame.entered)), true);
        }
    }

    /// At an entry: samples of this thread count as `state` until the call ends.
    pub fn override_state(&mut self, state: ThreadState) {
        self.answers.push(answers::STATE, state as u8, "", None);
    }

    /// Opens a control object. Nothing happens if it is open already.
    pub fn open(&mut self, object: Object, name: &str) {
        self.open_as(object, name, 0);
    }

    /// Opens a control object that is borrowed and soon given back, as from a pool. It is reported only if it
    /// is held for long, leaks or gets a payload.
    pub fn lease(&mut self, object: Object, name: &str) {
        self.open_as(object, name, answers::LEASE);
    }

    /// Closes a control object. Nothing happens unless it is open.
    pub fn close(&mut self, object: Object) {
        if let Some(known) = self.objects.get(object).filter(|known| known.life == Life::Open) {
            known.life = Life::Closed;
            self.answers.push(answers::CLOSE, 0, "", Some(object));
        }
    }

    /// Whether it is a control object that is open.
    pub fn is_open(&mut self, object: Object) -> bool {
        self.objects.get(object).is_some_and(|known| known.life == Life::Open)
    }

    /// The name that an object was opened with, or else the one captured by `id(object, name)`.
    pub fn name_of(&mut self, object: Object) -> Option<&str> {
        self.objects.get(object)?.name.as_deref()
    }

    /// Gives an object the name that it will have if a payload opens it.
    pub fn rename_object(&mut self, object: Object, name: &str) {
        self.objects.entry(object).name = Some(name.into());
    }

    /// Keeps one value with an object until it is collected, in place of any earlier one.
    pub fn attach<T: Any>(&mut self, object: Object, value: T) {
        self.objects.entry(object).attached = Some(Box::new(value));
    }

    /// Drops what is attached to an object, without waiting for it to be collected.
    pub fn detach(&mut self, object: Object) {
        self.objects.get(object).into_iter().for_each(|known| known.attached = None);
    }

    /// Closes an object, and drops all that is known of it. It goes with `lastId(object)`.
    pub fn forget(&mut self, object: Object) {
        if self.objects.forget(object).is_some_and(|known| known.life == Life::Open) {
            self.answers.push(answers::CLOSE, 0, "", Some(object));
        }
    }

    /// What is attached to an object, if it has this type.
    pub fn attached<T: Any>(&mut self, object: Object) -> Option<&mut T> {
        self.objects.get(object)?.attached.as_mut()?.downcast_mut()
    }

    /// Answers with this call's payload, now that the call has ended.
    #[inline]
    pub(super) fn finish(&mut self) {
        let Some(Frame { payload: Some((payload, start)), .. }) = self.frames.last_mut() else { return };
        let Some(name) = &payload.name else { return };
        if let Some(object) = payload.object {
            let known = self.objects.entry(object);
            if known.life == Life::Unopened {
                known.life = Life::Open;
                let name = known.name.as_deref().unwrap_or_default();
                self.answers.push(answers::OPEN, answers::FOUND_OPEN, name, Some(object));
            }
        }
        payload.failed |= self.threw;
        self.answers.push_payload(name, payload, *start);
    }

    fn open_as(&mut self, object: Object, name: &str, flags: u8) {
        let known = self.objects.entry(object);
        if known.life != Life::Open {
            known.life = Life::Open;
            if known.name.as_deref() != Some(name) {
                known.name = Some(name.into());
            }
            self.answers.push(answers::OPEN, flags, name, Some(object));
        }
    }

    #[inline]
    fn index(&self) -> usize {
        self.frames.len() - 1
    }

    #[inline]
    fn frame(&mut self) -> &mut Frame {
        &mut self.frames[self.frames.len() - 1]
    }

    #[inline]
    fn outer(&self) -> Option<usize> {
        self.frames[..self.index()].iter().rposition(|frame| frame.payload.is_some() && !frame.is_split)
    }
}
