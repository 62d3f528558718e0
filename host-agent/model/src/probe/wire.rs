//! The flat lists of `wit/probe.wit`: events are written here, and answers read.

/// Longer texts of an answer are cut.
const MAX_TEXT_BYTES: usize = 4096;
const MAX_ANSWERS_PER_EVENT: usize = 8;
const ANSWER_WORDS: usize = 7;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flat {
    pub words: Vec<u64>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Entered,
    Returned,
    Threw,
    Abandoned,
    Gap,
    Collected,
    /// The entry of a call that its group leaves out.
    Nested,
}

impl EventKind {
    pub const ALL: [Self; 7] = [
        Self::Entered,
        Self::Returned,
        Self::Threw,
        Self::Abandoned,
        Self::Gap,
        Self::Collected,
        Self::Nested,
    ];

    #[inline]
    pub fn is_exit(self) -> bool {
        matches!(self, Self::Returned | Self::Threw | Self::Abandoned)
    }
}

/// What a capture expression gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Captured<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
    /// The name comes on first sight only.
    Object {
        id: u64,
        name: Option<&'a str>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer<'a> {
    Payload(Payload<'a>),
    Split(&'a str),
    State(&'static str),
    Open { object: u64, name: &'a str, found_open: bool, is_lease: bool },
    Close { object: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Payload<'a> {
    pub name: &'a str,
    pub kind: &'a str,
    pub detail: &'a str,
    /// 0 for none.
    pub object: u64,
    pub start: u64,
    pub bytes: u64,
    pub failed: bool,
}

impl Flat {
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + self.text.len()
    }

    /// Adds an event with no values yet, and returns where it starts.
    #[inline(always)]
    pub fn push_event(&mut self, kind: EventKind, interception: u16, subject: u64, number: u64) -> usize {
        let start = self.words.len();
        self.words.extend([kind as u64 | u64::from(interception) << 16, subject, number]);
        start
    }

    /// Adds a value to the last event, which starts at `event`.
    #[inline(always)]
    pub fn push_value(&mut self, event: usize, value: Captured) {
        let words = match value {
            Captured::Null => [0, 0],
            Captured::Bool(flag) => [1, flag.into()],
            Captured::Int(number) => [2, number as u64],
            Captured::Float(number) => [3, number.to_bits()],
            Captured::Text(text) => [4, self.push_text(text)],
            Captured::Object { id, name } => [5 | id << 8, name.map_or(0, |name| self.push_text(name))],
        };
        self.words[event] += 1 << 32;
        self.words.extend(words);
    }

    /// Checks the answers to this many events, so that [`Self::answers`] gives them all.
    pub fn check_answers(&self, events: usize) -> Result<(), String> {
        let (answers, rest) = self.words.as_chunks::<ANSWER_WORDS>();
        if !rest.is_empty() {
            return Err(format!("its answers are not {ANSWER_WORDS} words each"));
        } else if answers.len() > events * MAX_ANSWERS_PER_EVENT {
            return Err(format!("it gave more than {MAX_ANSWERS_PER_EVENT} answers for each event"));
        }
        let mut earliest = 0;
        for (index, words) in answers.iter().enumerate() {
            match self.answer(words) {
                Some((event, _)) if (earliest..events).contains(&event) => earliest = event,
                Some(_) => return Err(format!("answer {index} is out of order, or belongs to no event")),
                None => {
                    return Err(format!("answer {index} has an unknown kind, or a text that is not there"));
                }
            }
        }
        Ok(())
    }

    /// Each answer, with the index of its event.
    pub fn answers(&self) -> impl Iterator<Item = (usize, Answer<'_>)> {
        self.words.as_chunks().0.iter().filter_map(|words| self.answer(words))
    }

    /// The splits and thread states among them.
    pub fn marks(&self) -> impl Iterator<Item = (usize, Answer<'_>)> {
        let marks = self.words.as_chunks().0.iter().filter(|words| matches!(words[0] as u8, 1 | 2));
        marks.filter_map(|words| self.answer(words))
    }

    #[inline(always)]
    fn answer(&self, words: &[u64; ANSWER_WORDS]) -> Option<(usize, Answer<'_>)> {
        let &[head, name, object, start, bytes, kind, detail] = words;
        let (flags, name) = ((head >> 8) as u8, self.text_at(name)?);
        let answer = match head as u8 {
            0 => {
                let (kind, detail) = (self.text_at(kind)?, self.text_at(detail)?);
                Answer::Payload(Payload { name, kind, detail, object, start, bytes, failed: flags & 1 != 0 })
            }
            1 => Answer::Split(name),
            2 => Answer::State(["RUNNABLE", "WAITING", "BLOCKED", "NET_IO"].get(usize::from(flags))?),
            3 => Answer::Open { object, name, found_open: flags & 1 != 0, is_lease: flags & 2 != 0 },
            4 => Answer::Close { object },
            _ => return None,
        };
        Some(((head >> 32) as usize, answer))
    }

    #[inline]
    fn push_text(&mut self, text: &str) -> u64 {
        self.text.push_str(text);
        ((self.text.len() - text.len()) as u64) << 32 | text.len() as u64
    }

    #[inline(always)]
    fn text_at(&self, word: u64) -> Option<&str> {
        let start = (word >> 32) as usize;
        let text = self.text.get(start..start + word as u32 as usize)?;
        Some(if text.len() > MAX_TEXT_BYTES {
            &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
        } else {
            text
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_answers_are_refused_or_read_whole() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let words = (0..random.usize(7..=15)).map(|_| match random.u8(..8) {
                0 => random.u64(..),
                1 | 2 => random.u64(..4) << 32 | random.u64(..5),
                _ => 0,
            });
            let flat = Flat { words: words.collect(), text: "aé€".into() };
            if flat.check_answers(2).is_ok() {
                accepted += 1;
                assert_eq!(flat.answers().filter(|(event, _)| *event < 2).count() * 7, flat.words.len());
            }
        }
        assert!((100..10_000).contains(&accepted), "{accepted}");
    }
}
