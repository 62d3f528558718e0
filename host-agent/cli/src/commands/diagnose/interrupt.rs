//! Ctrl-C asks the running command to end, so that it can still hand over what it holds. A second one, or one
//! while no command runs, ends this process as usual. SIGTERM ends the command first, and then this process.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sandweft_client::Interrupter;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// `timeout` signals its child and then its group. Two signals this close are one.
const ECHO: Duration = Duration::from_millis(500);
/// How long SIGTERM waits for the command.
const GRACE: Duration = Duration::from_secs(5);

struct State {
    is_listening: bool,
    is_terminated: bool,
    running: Option<Interrupter>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> =
        Mutex::new(State { is_listening: false, is_terminated: false, running: None });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Forwards until it is dropped.
pub struct Forwarding;

pub fn forward_to(command: Interrupter) -> io::Result<Forwarding> {
    let mut current = state();
    current.running = Some(command);
    if !std::mem::replace(&mut current.is_listening, true) {
        let signals = Signals::new([SIGINT, SIGTERM])?;
        std::thread::spawn(move || listen(signals));
    }
    Ok(Forwarding)
}

fn listen(mut signals: Signals) {
    let mut forwarded: Option<Instant> = None;
    for signal in &mut signals {
        let running = {
            let mut current = state();
            current.is_terminated |= signal == SIGTERM;
            current.running.take()
        };
        match running {
            Some(command) => {
                command.interrupt();
                forwarded = Some(Instant::now());
                if signal == SIGINT {
                    continue;
                }
                std::thread::sleep(GRACE);
            }
            None if signal == SIGINT && forwarded.is_some_and(|at| at.elapsed() < ECHO) => continue,
            None => {}
        }
        let _ = emulate_default_handler(signal);
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        let mut current = state();
        current.running = None;
        if current.is_terminated {
            let _ = emulate_default_handler(SIGTERM);
        }
    }
}
