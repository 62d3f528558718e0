//! Stands in for a child process: signals go to it, and its way of ending becomes ours.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

const PASSED_ON: [i32; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

/// Runs `command` on our own streams, to its end.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    // Catching a signal that `nohup` has set to be ignored would stop the child from inheriting that.
    let ignored =
        procfs::process::Process::myself().and_then(|me| me.status()).map_or(0, |status| status.sigign);
    let caught: Vec<_> = PASSED_ON.into_iter().filter(|signal| ignored & (1 << (signal - 1)) == 0).collect();
    let child_has_ended = Arc::new(AtomicBool::new(false));
    for &signal in &caught {
        signal_hook::flag::register_conditional_default(signal, child_has_ended.clone())?;
    }
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(caught.iter().chain([&SIGCHLD]))?;
    let mut child = command.spawn()?;
    loop {
        // Only this loop reaps the child, so its pid cannot be someone else's when a signal is sent.
        if let Some(status) = child.try_wait()? {
            child_has_ended.store(true, Ordering::SeqCst);
            return Ok(status);
        }
        for info in signals.wait() {
            // The terminal sends Ctrl-C and Ctrl-\ to the child as well.
            let from_keyboard = info.si_code == libc::SI_KERNEL && matches!(info.si_signo, SIGINT | SIGQUIT);
            if let Some(signal) = Signal::from_named_raw(info.si_signo)
                && info.si_signo != SIGCHLD
                && !from_keyboard
            {
                // It fails only for a child that has changed its user, which is still worth waiting for.
                let _ = kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}

/// The child's exit code. If a signal killed the child, the same signal ends this process here.
pub fn exit_as(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // A core of ours would overwrite the child's.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
    ExitCode::from(code as u8)
}
