//! Runs a probe under plain `cargo test`, on calls that the test makes up.

use super::answers::{CLOSE, OPEN, PAYLOAD, SPLIT};
use super::runtime::{ABANDONED, COLLECTED, ENTERED, NESTED, RETURNED, THREW};
use super::value::text_at;
use super::{Object, Probe, Runtime, Value};
use crate::{Plugin, Result, testing};

/// Makes calls on one thread, a millisecond apart, and keeps the probe's answers as lines of text.
///
/// Values come in the order in which the handlers of that point first ask for them. `when` and groups are
/// the agent's work, and are not applied here.
pub struct Script<P> {
    runtime: Runtime<P>,
    open: Vec<u16>,
    nanos: u64,
    answers: Vec<String>,
}

impl<P: Probe + Plugin> Script<P> {
    /// Opens the probe with these options.
    pub fn open(options: &[(&str, &str)]) -> Result<Self> {
        let probe = P::open(testing::start(P::MANIFEST, options)?)?;
        Ok(Self { runtime: Runtime::new(probe), open: Vec::new(), nanos: 0, answers: Vec::new() })
    }

    /// Enters the interception of the handler with this name.
    ///
    /// # Panics
    /// If there is none.
    pub fn enter(&mut self, handler: &str, values: &[Value]) -> &mut Self {
        self.open.push(Self::index_of(handler));
        self.send(ENTERED, Self::index_of(handler), 1, values)
    }

    /// A call of that interception, inside an open call of its group.
    pub fn nested(&mut self, handler: &str, values: &[Value]) -> &mut Self {
        self.send(NESTED, Self::index_of(handler), 1, values)
    }

    /// Returns from the innermost open call.
    pub fn returns(&mut self, values: &[Value]) -> &mut Self {
        self.exit(RETURNED, values)
    }

    /// Throws from the innermost open call.
    pub fn throws(&mut self, values: &[Value]) -> &mut Self {
        self.exit(THREW, values)
    }

    /// Loses the exit of the innermost open call.
    pub fn abandon(&mut self) -> &mut Self {
        self.exit(ABANDONED, &[])
    }

    /// Collects an object.
    pub fn collect(&mut self, object: Object) -> &mut Self {
        self.send(COLLECTED, 0, object.0.get(), &[])
    }

    /// The probe, to look at its state or [`poll`](Probe::poll) it.
    pub fn probe(&mut self) -> &mut P {
        &mut self.runtime.probe
    }

    /// The answers since the last call, such as `split GET /cart`, `open #1 db`, `close #1` and
    /// `payload a.txt type=read on=#1 bytes=5 failed`.
    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.answers)
    }

    fn index_of(handler: &str) -> u16 {
        P::HANDLERS.iter().position(|name| *name == handler).expect("the name of a handler") as u16
    }

    fn exit(&mut self, kind: u8, values: &[Value]) -> &mut Self {
        let interception = self.open.pop().expect("a call is open");
        self.send(kind, interception, 1, values)
    }

    fn send(&mut self, kind: u8, interception: u16, subject: u64, values: &[Value]) -> &mut Self {
        self.nanos += 1_000_000;
        let head = u64::from(kind) | u64::from(interception) << 16 | (values.len() as u64) << 32;
        let (mut words, mut text) = (vec![head, subject, self.nanos], String::new());
        let mut add = |more: &str| {
            text.push_str(more);
            ((text.len() - more.len()) as u64) << 32 | more.len() as u64
        };
        words.extend(values.iter().flat_map(|value| match *value {
            Value::Null => [0, 0],
            Value::Bool(flag) => [1, flag.into()],
            Value::Int(number) => [2, number as u64],
            Value::Float(number) => [3, number.to_bits()],
            Value::Text(text) => [4, add(text)],
            Value::Object(object, name) => [5 | object.0.get() << 8, name.map_or(0, &mut add)],
        }));
        let (words, text) = self.runtime.handle(&words, &text);
        self.answers.extend(words.as_chunks().0.iter().map(|answer| describe(answer, &text)));
        self
    }
}

fn describe(&[head, name, object, _, bytes, kind, detail]: &[u64; 7], text: &str) -> String {
    let (flags, name) = ((head >> 8) as u8, text_at(name, text));
    match head & 0xff {
        PAYLOAD => {
            let parts = [
                (kind != 0).then(|| format!(" type={}", text_at(kind, text))),
                (object != 0).then(|| format!(" on=#{object}")),
                (bytes != 0).then(|| format!(" bytes={bytes}")),
                (detail != 0).then(|| format!(" detail={}", text_at(detail, text))),
                (flags != 0).then(|| " failed".into()),
            ];
            format!("payload {name}{}", parts.into_iter().flatten().collect::<String>())
        }
        SPLIT => format!("split {name}"),
        OPEN => format!("open #{object} {name}"),
        CLOSE => format!("close #{object}"),
        _ => format!("state {}", ["RUNNABLE", "WAITING", "BLOCKED", "NET_IO"][usize::from(flags)]),
    }
}

impl<'a> Value<'a> {
    /// An object for a [`Script`].
    ///
    /// # Panics
    /// If `id` is 0.
    pub fn object(id: u64, name: impl Into<Option<&'a str>>) -> Self {
        Self::Object(Object(id.try_into().expect("identities start at 1")), name.into())
    }
}
