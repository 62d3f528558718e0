//! Ctrl-C asks the running command to end, so that it can still say what it dropped. A second one, or one
//! while no command runs, ends this process as usual.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sandweft_client::Interrupter;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

struct State {
    is_listening: bool,
    running: Option<Interrupter>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State { is_listening: false, running: None });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Forwards until it is dropped.
pub struct Forwarding;

pub fn forward_to(command: Interrupter) -> io::Result<Forwarding> {
    let mut current = state();
    current.running = Some(command);
    if !std::mem::replace(&mut current.is_listening, true) {
        let mut signals = Signals::new([SIGINT])?;
        std::thread::spawn(move || {
            for signal in &mut signals {
                match state().running.take() {
                    Some(command) => command.interrupt(),
                    None => drop(emulate_default_handler(signal)),
                }
            }
        });
    }
    Ok(Forwarding)
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        state().running = None;
    }
}
