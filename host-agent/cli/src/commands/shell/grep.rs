//! `| grep`, which filters lines as they come.

use std::collections::VecDeque;
use std::io::{self, Write};

use anyhow::{Result, ensure};
use clap::Parser;
use fancy_regex::Regex;

/// Keep the lines that hold the pattern
#[derive(Parser)]
#[command(name = "grep")]
struct Flags {
    /// Plain text, unless -e is given
    pattern: String,
    /// The pattern is a regular expression
    #[arg(short = 'e', short_alias = 'E', long)]
    regex: bool,
    /// Take upper and lower case alike
    #[arg(short, long)]
    ignore_case: bool,
    /// Keep the other lines
    #[arg(short = 'v', long)]
    invert_match: bool,
    /// Number the lines
    #[arg(short = 'n', long)]
    line_number: bool,
    /// Print only how many match
    #[arg(short, long)]
    count: bool,
    /// End the command after this many
    #[arg(short, long, value_name = "N")]
    max_count: Option<u64>,
    /// Also keep this many lines after each
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<u16>,
    /// And this many before
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<u16>,
    /// Both
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0)]
    context: u16,
}

pub struct Grep {
    flags: Flags,
    pattern: Regex,
    unfinished: Vec<u8>,
    /// The latest lines that were not shown.
    before: VecDeque<String>,
    after_left: u16,
    lines: u64,
    matches: u64,
}

impl Grep {
    pub fn new(words: &[String]) -> Result<Self> {
        ensure!(
            words.first().is_some_and(|name| name == "grep"),
            "only `grep` can follow a `|` here; for other tools, run `sandweft COMMAND PID | ...` in your own shell"
        );
        let flags = Flags::try_parse_from(words)?;
        let pattern =
            if flags.regex { flags.pattern.as_str().into() } else { fancy_regex::escape(&flags.pattern) };
        let pattern = fancy_regex::RegexBuilder::new(&pattern).case_insensitive(flags.ignore_case).build()?;
        Ok(Self {
            flags,
            pattern,
            unfinished: Vec::new(),
            before: VecDeque::new(),
            after_left: 0,
            lines: 0,
            matches: 0,
        })
    }

    fn has_enough(&self) -> bool {
        self.flags.max_count.is_some_and(|most| self.matches >= most)
    }

    fn filter(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.unfinished.extend(bytes);
        let whole = memchr::memrchr(b'\n', &self.unfinished).map_or(0, |end| end + 1);
        let whole: Vec<u8> = self.unfinished.drain(..whole).collect();
        let mut kept = String::new();
        String::from_utf8_lossy(&whole).lines().for_each(|line| self.take(line, &mut kept));
        if self.flags.count { Vec::new() } else { kept.into() }
    }

    fn take(&mut self, line: &str, kept: &mut String) {
        let Flags { after_context, before_context, context, invert_match, line_number, .. } = self.flags;
        self.lines += 1;
        let is_match = !self.has_enough() && self.pattern.is_match(line).unwrap_or(false) != invert_match;
        let shown = if line_number { format!("{}:{line}\n", self.lines) } else { format!("{line}\n") };
        if is_match {
            kept.extend(self.before.drain(..).chain([shown]));
            (self.matches, self.after_left) = (self.matches + 1, after_context.unwrap_or(context));
        } else if self.after_left > 0 {
            *kept += &shown;
            self.after_left -= 1;
        } else {
            self.before.push_back(shown);
            if self.before.len() > before_context.unwrap_or(context).into() {
                self.before.pop_front();
            }
        }
    }
}

/// Filters, one after the other, and where their output goes. Once `-m` is met, a write fails as one to a
/// closed pipe does.
pub struct Pipe {
    pub filters: Vec<Grep>,
    pub out: Box<dyn Write>,
}

impl Pipe {
    /// Prints the counts.
    pub fn finish(mut self) -> io::Result<()> {
        let rest = self.filters.iter_mut().fold(Vec::new(), |bytes, grep| {
            let kept = grep.filter(&bytes);
            if grep.flags.count { format!("{}\n", grep.matches).into() } else { kept }
        });
        self.out.write_all(&rest)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out
            .write_all(&self.filters.iter_mut().fold(bytes.to_vec(), |bytes, grep| grep.filter(&bytes)))?;
        let is_done = self.filters.iter().any(|grep| grep.has_enough() && grep.after_left == 0);
        if is_done { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::Grep;

    #[test]
    fn the_flags_choose_lines_however_the_text_is_cut_up() {
        for (flags, expected) in [
            ("a.", "a.b"),
            ("-e a.", "a.b axb"),
            ("-i -n A.B", "2:a.b 5:A.B"),
            ("-v -m 2 b", "one three"),
            ("-B 1 -A 1 x", "three axb A.B"),
            ("-C 9 -m 1 -e ^t", "one a.b three axb A.B"),
        ] {
            let words: Vec<_> = format!("grep {flags}").split(' ').map(String::from).collect();
            let mut grep = Grep::new(&words).unwrap();
            let kept: Vec<u8> =
                b"one\na.b\nthree\naxb\nA.B\n".chunks(3).flat_map(|part| grep.filter(part)).collect();
            assert_eq!(String::from_utf8(kept).unwrap().trim_end().replace('\n', " "), expected, "{flags}");
        }
    }
}
