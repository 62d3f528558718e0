//! A WebSocket of JSON messages that one thread reads and any may write.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Error, Message, WebSocket};

use crate::net::{Socket, Stream};
use crate::session::MAX_RESULT_BYTES;

const PING_INTERVAL: Duration = Duration::from_secs(15);
const MAX_SILENCE: Duration = Duration::from_secs(45);
/// A full queue and one more result.
const MAX_MESSAGE_BYTES: usize = MAX_RESULT_BYTES + (8 << 20);
/// Small, since a relay has one for each agent.
const READ_BUFFER_BYTES: usize = 4096;

pub struct Link {
    /// Never locked while waiting.
    websocket: Mutex<WebSocket<Stream>>,
    /// Held until a message has left, so that only one is buffered.
    turn_to_send: Mutex<()>,
    socket: Socket,
    role: Role,
}

impl Link {
    pub fn new(mut stream: Stream, role: Role) -> Self {
        stream.never_wait();
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(0)
            .max_write_buffer_size(2 * MAX_MESSAGE_BYTES)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let socket = stream.socket().clone();
        let websocket = Mutex::new(WebSocket::from_raw_socket(stream, role, Some(config)));
        Self { websocket, turn_to_send: Mutex::new(()), socket, role }
    }

    /// A failure cuts the link, which its reader then reports.
    pub fn send(&self, message: &impl Serialize) {
        let message =
            Message::text(serde_json::to_string(message).expect("our messages have only text for keys"));
        let _turn = self.turn_to_send.lock();
        let mut outcome = self.websocket.lock().send(message);
        while outcome.as_ref().is_err_and(would_block) && self.socket.wait_for_room().is_ok() {
            outcome = self.websocket.lock().flush();
        }
        if outcome.is_err() {
            self.cut();
        }
    }

    pub fn receive<T: DeserializeOwned>(&self) -> Result<T> {
        let mut last_heard = Instant::now();
        loop {
            let outcome = self.websocket.lock().read();
            match outcome {
                Ok(Message::Text(text)) => {
                    return serde_json::from_str(&text).context("a message made no sense");
                }
                Ok(Message::Close(_)) | Err(Error::Protocol(_)) => bail!("the connection was closed"),
                // A pong may be waiting in the TLS buffer. If there is no room, the sender who took it flushes.
                Ok(_) => drop(self.websocket.lock().flush()),
                Err(error) if !would_block(&error) => return Err(error.into()),
                Err(_) => {
                    while self.socket.wait_for_input(Instant::now() + PING_INTERVAL).is_err() {
                        if last_heard.elapsed() >= MAX_SILENCE {
                            bail!("nothing was heard for {} s", MAX_SILENCE.as_secs());
                        }
                        if self.role == Role::Client {
                            let _ = self.websocket.lock().send(Message::Ping(Default::default()));
                        }
                    }
                    last_heard = Instant::now();
                }
            }
        }
    }

    pub fn cut(&self) {
        self.socket.cut();
    }
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock)
}
