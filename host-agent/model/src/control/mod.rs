//! What the `sandweft` command and the agent say to each other over the control socket.
//!
//! A connection carries one command. The client sends a [`Request`]; the agent answers with any number of
//! [`Reply`]s, the last of which is a [`Reply::Status`]. Each is one line of JSON. A client that closes its
//! sending half, or dies, ends the command.

pub mod calls;
mod command;
pub mod complete;
pub mod hits;
pub mod inspect;
pub mod jobs;
pub mod names;
pub mod profiler;
mod reply;
pub mod sysprop;
pub mod words;

use std::io::{self, BufRead, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::command::{Attach, Command};
pub use self::reply::{Reply, Status};

/// The option string with which a client loads the agent only to have it open the control socket.
pub const OPEN_CONTROL: &str = "@control";
/// Both ends must be of one version, since the messages change with the commands.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

/// The control socket's name in the JVM's `/tmp`. `pid` is the one that the JVM itself sees.
pub fn socket_name(pid: u32) -> String {
    format!(".sandweft_pid{pid}")
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub version: String,
    pub command: Command,
}

/// The end of a command's help. They start at its own arguments, which is where the shell and the CLI agree.
fn examples(arguments: &[&str]) -> String {
    arguments.iter().fold("Example arguments:".into(), |help, example| format!("{help}\n  {example}"))
}

/// One line, with its line feed.
pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    if line.len() > MAX_MESSAGE_BYTES { Err(too_long()) } else { Ok(line) }
}

/// The next message, or `None` if the other side has gone, even in the middle of a line.
pub fn read<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<Option<T>> {
    let mut line = Vec::new();
    input.take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line)?;
    match line.last() {
        Some(b'\n') => Ok(Some(serde_json::from_slice(&line)?)),
        _ if line.len() == MAX_MESSAGE_BYTES => Err(too_long()),
        _ => Ok(None),
    }
}

fn too_long() -> io::Error {
    let message = format!("the message is over the limit of {} MB; ask for less", MAX_MESSAGE_BYTES >> 20);
    io::Error::new(io::ErrorKind::InvalidData, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_one_line_whatever_it_holds() {
        let notice = Reply::Notice { message: "a\nb".into() };
        let line = encode(&notice).unwrap();
        assert_eq!(line.iter().filter(|&&byte| byte == b'\n').count(), 1);
        assert_eq!(read::<Reply>(&mut line.as_slice()).unwrap(), Some(notice));
        assert_eq!(read::<Reply>(&mut &line[..line.len() - 1]).unwrap(), None);
    }

    #[test]
    fn an_endless_line_is_refused_at_the_limit() {
        let error = read::<Reply>(&mut io::BufReader::new(io::repeat(b' '))).unwrap_err();
        assert!(error.to_string().contains("32 MB"));
    }
}
