//! Whole lines to the standard output that the application also uses.

use std::io;
use std::time::Instant;

use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::pipe::PIPE_BUF;

use super::context::Context;
use super::socket::wait_for;
use super::{Fault, Host, imports};

impl imports::stdout::Host for Host {
    fn write_lines(&mut self, mut lines: String) -> Result<(), Fault> {
        if !lines.is_empty() && !lines.ends_with('\n') {
            lines.push('\n');
        }
        write_lines(&self.context, lines.as_bytes())
    }
}

pub(super) fn write_lines(context: &Context, lines: &[u8]) -> Result<(), Fault> {
    const ATTEMPT: &str = "write to stdout";
    if !context.spec.grants.stdout {
        return Err(context.deny(ATTEMPT, "stdout", "true"));
    }
    context.before_effect()?;
    write_in_pieces(lines, context.patience()).map_err(|error| Fault::io(ATTEMPT, &error))
}

/// A pipe takes up to `PIPE_BUF` bytes at once, so the application's output lands only between lines.
fn write_in_pieces(mut lines: &[u8], until: Instant) -> io::Result<()> {
    let stdout = rustix::stdio::stdout();
    while !lines.is_empty() {
        let is_newline = |byte: &u8| *byte == b'\n';
        let last = lines[..lines.len().min(PIPE_BUF)].iter().rposition(is_newline);
        let end = last.or_else(|| lines.iter().position(is_newline)).map_or(lines.len(), |last| last + 1);
        wait_for(stdout, PollFlags::OUT, until)?;
        match rustix::io::write(stdout, &lines[..end]) {
            Ok(written) => lines = &lines[written..],
            Err(Errno::INTR | Errno::AGAIN) if Instant::now() < until => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
