//! The line-mode console, for telnet, netcat or `openssl s_client`.

mod typed;

use std::io::{self, ErrorKind, Read};
use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sandweft_model::problem::Printable;

use self::typed::Typed;
use crate::access::Caller;
use crate::net::{Seat, Stream};
use crate::session::{Format, Private};
use crate::{Listener, Service, Tokens, http};

const SIGN_IN_TIME: Duration = Duration::from_secs(30);
/// A script's end of input looks just like a client's death, so what it sent gets only this long.
const TIME_AFTER_INPUT_ENDS: Duration = Duration::from_secs(5);
const KEY_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const MAX_TYPED_AHEAD_BYTES: usize = 128 << 10;
const PROMPT: &str = "sandweft> ";

/// Serves in the background.
pub fn serve(listener: Listener, tokens: Tokens, service: Arc<Service>) {
    listener.serve(move |stream, seat| {
        let deadline = Instant::now() + SIGN_IN_TIME.min(service.session_timeout);
        let mut terminal =
            Terminal { stream, typed: Typed::default(), deadline, idle_limit: None, has_ended: false };
        match terminal.converse(&tokens, &service, &seat) {
            Ok(farewell) if terminal.say(farewell).is_ok() => terminal.stream.close(),
            _ => {}
        }
    });
}

struct Terminal {
    stream: Stream,
    typed: Typed,
    deadline: Instant,
    /// How far input moves the deadline, once there has been a token.
    idle_limit: Option<Duration>,
    has_ended: bool,
}

impl Terminal {
    /// Gives its last words.
    fn converse(&mut self, tokens: &Tokens, service: &Service, seat: &Seat) -> io::Result<&'static str> {
        self.say("Sandweft. Sign in with: auth TOKEN\n")?;
        let mut first = Some(String::new());
        while first.as_ref().is_some_and(String::is_empty) {
            first = self.next_line()?;
        }
        // One try, on the first line: a web page that posts to this port gets no further than its request line.
        let Some(access) = first.and_then(|line| tokens.access(line.strip_prefix("auth ")?.trim())) else {
            return Ok("401 Unauthorized: the first line must be `auth TOKEN`\n");
        };
        seat.keep_for(access);
        self.idle_limit = Some(service.session_timeout);
        self.heard();
        let caller = Caller { access, client: format!("telnet {}", self.stream.socket().peer()) };
        self.say(&format!(
            "{}. `help` lists the commands; Ctrl-C or `q` ends one.\n",
            Printable(&service.description)
        ))?;
        loop {
            self.say(PROMPT)?;
            match self.next_line()?.as_deref() {
                None if !self.has_ended => {
                    return Ok("\nclosed: nothing was typed within --session-timeout\n");
                }
                None | Some("quit" | "exit") => return Ok("\n"),
                // A token must not reach the audit log.
                Some(line)
                    if ["", "q"].contains(&line) || line.starts_with('#') || line.starts_with("auth ") => {}
                Some(line) => self.run(service, &caller, line)?,
            }
        }
    }

    fn run(&mut self, service: &Service, caller: &Caller, line: &str) -> io::Result<()> {
        let own = Private::open(caller.access, Format::Text);
        if let Err(denial) = service.run(&own.session, caller, line) {
            return denial.message().lines().try_for_each(|line| self.say(&format!("{}\n", Printable(line))));
        }
        self.typed.is_interrupted = false;
        while Instant::now() < self.deadline {
            let pulled =
                own.session.pull(&own.reader, KEY_CHECK_INTERVAL).map_err(|_| ErrorKind::TimedOut)?;
            pulled.results.iter().try_for_each(|text| self.say(text))?;
            if !pulled.is_running {
                break;
            }
            self.listen(Duration::ZERO)?;
            let is_quit = self.typed.lines.pop_front_if(|line| line == "q").is_some();
            if mem::take(&mut self.typed.is_interrupted) || is_quit {
                own.session.interrupt();
            }
        }
        Ok(())
    }

    /// None once the input or the time has run out.
    fn next_line(&mut self) -> io::Result<Option<String>> {
        while let Some(left) = self.deadline.checked_duration_since(Instant::now()) {
            if !self.typed.lines.is_empty() || self.has_ended {
                return Ok(self.typed.lines.pop_front());
            }
            self.listen(left)?;
        }
        Ok(None)
    }

    fn listen(&mut self, time: Duration) -> io::Result<()> {
        if self.has_ended {
            return Ok(());
        }
        let mut bytes = [0; 4096];
        self.stream.read_within(time);
        match self.stream.read(&mut bytes) {
            Ok(0) => {
                self.typed.end_line();
                self.has_ended = true;
            }
            Ok(count) => bytes[..count].iter().for_each(|&byte| self.typed.push(byte)),
            Err(error) if error.kind() == ErrorKind::TimedOut => return Ok(()),
            Err(error) => return Err(error),
        }
        self.heard();
        if self.typed.bytes() > MAX_TYPED_AHEAD_BYTES {
            self.say(&format!("closed: over {MAX_TYPED_AHEAD_BYTES} bytes were typed ahead\n"))?;
            return Err(ErrorKind::InvalidData.into());
        }
        http::send(&mut self.stream, &mem::take(&mut self.typed.refusals))
    }

    fn heard(&mut self) {
        if let Some(limit) = self.idle_limit {
            self.deadline =
                Instant::now() + if self.has_ended { TIME_AFTER_INPUT_ENDS.min(limit) } else { limit };
        }
    }

    fn say(&mut self, text: &str) -> io::Result<()> {
        http::send(&mut self.stream, text.replace('\n', "\r\n").as_bytes())
    }
}
