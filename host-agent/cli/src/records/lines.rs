//! Lines of text from bytes that may be compressed, cut short, or not text at all.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

/// Our records stay under 1 MB, and jvm-profiler's under 5 MB.
const MAX_LINE_BYTES: u64 = 16 << 20;
const BUFFER_BYTES: usize = 256 << 10;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

pub enum Line<'a> {
    Text(Cow<'a, str>),
    /// Why it cannot be read.
    Lost(String),
}

pub struct Lines {
    input: Box<dyn BufRead>,
    line: Vec<u8>,
    number: u64,
}

impl Lines {
    pub fn new(input: Box<dyn Read>) -> io::Result<Self> {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let is_gzip = input.fill_buf()?.starts_with(GZIP_MAGIC);
        let bytes: Box<dyn Read> =
            if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self {
            input: Box::new(BufReader::with_capacity(BUFFER_BYTES, text)),
            line: Vec::new(),
            number: 0,
        })
    }

    /// The next line and its number.
    pub fn next(&mut self) -> io::Result<Option<(u64, Line<'_>)>> {
        self.line.clear();
        self.number += 1;
        let line = match self.input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line) {
            Ok(0) => return Ok(None),
            Ok(length) if length as u64 == MAX_LINE_BYTES && !self.line.ends_with(b"\n") => {
                self.input.skip_until(b'\n')?;
                Line::Lost(format!("which is longer than {} MiB", MAX_LINE_BYTES >> 20))
            }
            Ok(_) => Line::Text(match str::from_utf8(&self.line) {
                Ok(text) => text.into(),
                // Several times slower, even on valid text.
                Err(_) => String::from_utf8_lossy(&self.line),
            }),
            // Compressed data that is still being written ends this way. What came before it is good.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                self.input = Box::new(io::empty());
                Line::Lost("where the compressed data is cut short".into())
            }
            Err(error) => return Err(error),
        };
        Ok(Some((self.number, line)))
    }
}
