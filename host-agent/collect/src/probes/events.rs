//! Events as application threads store them, and as a probe's runner reads them.

use std::ops::Range;

use sandweft_model::probe::wire::Captured;
use sandweft_pipeline::stacks::Stack;

use crate::clock::Timescale;

#[derive(Debug)]
pub enum Event<'a> {
    /// `depth` counts this probe's calls that are open on the thread, before this one.
    Enter {
        interception: u16,
        thread: u64,
        depth: u16,
        nanos: u64,
        thread_name: Option<&'a str>,
        values: &'a [Captured<'a>],
    },
    /// `depth` is that of the entry. A stack stands for as many calls as its weight.
    Exit {
        interception: u16,
        thread: u64,
        depth: u16,
        nanos: u64,
        threw: bool,
        values: &'a [Captured<'a>],
        stack: Option<(Stack, u32)>,
    },
    /// Whole calls were dropped at this point. With thread 0, it is not known on which threads.
    Gap {
        thread: u64,
        calls: u64,
    },
    Collected {
        id: u64,
    },
}

/// A value whose text, if any, is the next so many units of its log.
#[derive(Clone, Copy)]
pub enum Stored {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(u32),
    Object(u64, Option<u32>),
}

/// The values of one event, or of a whole log. Text stays UTF-16 until it is off the application's threads.
#[derive(Default)]
pub struct Values {
    pub stored: Vec<Stored>,
    pub units: Vec<u16>,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// If the thread is named, its name is the last value.
    Enter {
        is_named: bool,
    },
    Exit {
        threw: bool,
        has_stack: bool,
    },
    Gap {
        calls: u32,
    },
}

#[derive(Clone, Copy)]
pub struct Header {
    pub kind: Kind,
    pub interception: u16,
    pub depth: u16,
    pub thread: u64,
    pub ticks: u64,
}

#[derive(Default)]
pub struct Log {
    /// Each with the number of its values.
    headers: Vec<(Header, u8)>,
    values: Values,
    stacks: Vec<(Stack, u32)>,
    /// What it has taken from its lanes' budget.
    pub charged_bytes: usize,
}

impl Log {
    #[inline(always)]
    pub fn push(&mut self, header: Header, values: &Values, stack: Option<(Stack, u32)>) {
        self.headers.push((header, values.stored.len() as u8));
        if !values.stored.is_empty() {
            self.values.stored.extend_from_slice(&values.stored);
            self.values.units.extend_from_slice(&values.units);
        }
        self.stacks.extend(stack);
    }

    /// Stacks are left out: they are bounded by their rate.
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.headers) + size_of_val(&*self.values.stored) + size_of_val(&*self.values.units)
    }

    /// Whether it has never held an event.
    #[inline]
    pub fn is_new(&self) -> bool {
        self.headers.capacity() == 0
    }

    /// Empties it, and gives the bytes that it keeps for more.
    pub fn clear(&mut self) -> usize {
        let Self { headers, values: Values { stored, units }, stacks, charged_bytes } = self;
        headers.clear();
        stored.clear();
        units.clear();
        (*stacks, *charged_bytes) = (Vec::new(), 0);
        headers.capacity() * size_of::<(Header, u8)>()
            + stored.capacity() * size_of::<Stored>()
            + units.capacity() * size_of::<u16>()
    }

    pub fn replay(&mut self, timescale: Timescale, handle: &mut impl FnMut(Event)) {
        let (text, spans) = self.decoded();
        let mut spans = spans.into_iter();
        let mut next_text = || spans.next().map_or("", |span| &text[span]);
        let (mut stored, mut stacks, mut values) =
            (self.values.stored.iter(), self.stacks.drain(..), Vec::new());
        for &(Header { kind, interception, depth, thread, ticks }, count) in &self.headers {
            values.clear();
            values.extend(stored.by_ref().take(count.into()).map(|value| match *value {
                Stored::Null => Captured::Null,
                Stored::Bool(flag) => Captured::Bool(flag),
                Stored::Int(int) => Captured::Int(int),
                Stored::Float(float) => Captured::Float(float),
                Stored::Text(_) => Captured::Text(next_text()),
                Stored::Object(id, name) => Captured::Object { id, name: name.map(|_| next_text()) },
            }));
            let nanos = timescale.nanos(ticks);
            handle(match kind {
                Kind::Enter { is_named } => {
                    let name = values.pop_if(|_| is_named);
                    let thread_name = if let Some(Captured::Text(name)) = name { Some(name) } else { None };
                    Event::Enter { interception, thread, depth, nanos, thread_name, values: &values }
                }
                Kind::Exit { threw, has_stack } => {
                    let stack = has_stack.then(|| stacks.next()).flatten();
                    Event::Exit { interception, thread, depth, nanos, threw, values: &values, stack }
                }
                Kind::Gap { calls } => Event::Gap { thread, calls: calls.into() },
            });
        }
    }

    /// All the text as UTF-8, and where each value's lies in it.
    fn decoded(&self) -> (String, Vec<Range<usize>>) {
        let (mut text, mut rest) = (Vec::with_capacity(self.values.units.len()), &*self.values.units);
        let lengths = self.values.stored.iter().filter_map(|value| match *value {
            Stored::Text(length) | Stored::Object(_, Some(length)) => Some(length as usize),
            _ => None,
        });
        let spans = lengths.map(|length| {
            let (start, units) = (text.len(), rest.split_off(..length).unwrap_or_default());
            // Nearly all of it is ASCII, and this form of the test and the copy is vectorised.
            if units.iter().fold(0, |bits, unit| bits | unit) < 0x80 {
                text.extend(units.iter().map(|&unit| unit as u8));
            } else {
                text.extend_from_slice(String::from_utf16_lossy(units).as_bytes());
            }
            start..text.len()
        });
        let spans = spans.collect();
        (String::from_utf8(text).expect("it was built from ASCII and from strings"), spans)
    }
}
