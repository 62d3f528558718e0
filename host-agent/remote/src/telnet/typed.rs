//! Lines and Ctrl-C, out of what telnet or netcat sends (RFC 854).

use std::collections::VecDeque;

const CTRL_C: u8 = 3;
const END_OF_OPTIONS: u8 = 240;
const INTERRUPT: u8 = 244;
const START_OF_OPTIONS: u8 = 250;
const WILL: u8 = 251;
const WONT: u8 = 252;
const DO: u8 = 253;
const DONT: u8 = 254;
const ESCAPE: u8 = 255;

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Text,
    AfterReturn,
    Escaped,
    Verb(u8),
    Options,
    EscapedInOptions,
}

#[derive(Default)]
pub struct Typed {
    place: Place,
    line: Vec<u8>,
    pub lines: VecDeque<String>,
    pub is_interrupted: bool,
    /// We refuse every option. After Ctrl-C, telnet shows nothing until it has our answer to one.
    pub refusals: Vec<u8>,
}

impl Typed {
    pub fn push(&mut self, byte: u8) {
        self.place = match (self.place, byte) {
            (Place::Text | Place::AfterReturn, ESCAPE) => Place::Escaped,
            (Place::AfterReturn, b'\n' | 0) => Place::Text,
            (Place::Text | Place::AfterReturn, CTRL_C) | (Place::Escaped, INTERRUPT) => {
                self.is_interrupted = true;
                self.line.clear();
                Place::Text
            }
            (Place::Text | Place::AfterReturn, b'\r' | b'\n') => {
                self.end_line();
                if byte == b'\r' { Place::AfterReturn } else { Place::Text }
            }
            (Place::Text | Place::AfterReturn, _) => {
                self.line.push(byte);
                Place::Text
            }
            (Place::Escaped, WILL..=DONT) => Place::Verb(byte),
            (Place::Escaped, START_OF_OPTIONS) => Place::Options,
            (Place::Verb(verb @ (WILL | DO)), option) => {
                self.refusals.extend([ESCAPE, if verb == DO { WONT } else { DONT }, option]);
                Place::Text
            }
            (Place::Escaped | Place::Verb(_), _) | (Place::EscapedInOptions, END_OF_OPTIONS) => Place::Text,
            (Place::Options, ESCAPE) => Place::EscapedInOptions,
            (Place::Options | Place::EscapedInOptions, _) => Place::Options,
        };
    }

    pub fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&self.line).trim_start_matches('\u{feff}').trim().to_owned();
        self.lines.push_back(line);
        self.line.clear();
    }

    /// What waits to be run.
    pub fn bytes(&self) -> usize {
        self.line.len() + self.lines.iter().map(|line| line.len() + size_of::<String>()).sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_survive_any_ending_and_any_negotiation() {
        let noise: [&[u8]; 5] =
            [b"", b"\xff\xfd\x03", b"\xff\xfc\n", b"\xff\xfa\x1f\r\xff\xff\x03\xff\xf0", b"\xff\xf1"];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let (mut typed, lines) = (Typed::default(), ["jvm", "sc é", "thread -n 3"]);
            for line in lines {
                for byte in line.bytes() {
                    noise[random.usize(..5)].iter().chain([&byte]).for_each(|&byte| typed.push(byte));
                }
                ["\n", "\r\n", "\r\0"][random.usize(..3)].bytes().for_each(|byte| typed.push(byte));
            }
            assert_eq!((typed.lines, typed.is_interrupted), (lines.map(String::from).into(), false));
        }
    }

    #[test]
    fn telnets_ctrl_c_gets_the_answer_that_it_waits_for() {
        let mut typed = Typed::default();
        b"\xff\xf4\xff\xfd\x06".iter().for_each(|&byte| typed.push(byte));
        assert_eq!((typed.is_interrupted, typed.refusals), (true, b"\xff\xfc\x06".to_vec()));
    }
}
