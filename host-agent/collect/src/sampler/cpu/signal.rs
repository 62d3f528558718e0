//! The timers, and the handler of their signal.
//!
//! The handler allocates nothing, takes no lock and touches no thread-local variable of ours: the
//! first use of one in a loaded library calls `malloc`, which the signal may have interrupted.
#![allow(unsafe_code, reason = "signals and timers have no safe interface")]

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{Acquire, Relaxed, Release},
};
use std::time::Duration;
use std::{io, mem, ptr};

use libc::{siginfo_t, ucontext_t};
use sandweft_jvm::hotspot::{AsyncFrame, AsyncWalker};
use sandweft_jvm::{Env, Error, Result};

use super::arena::{Arenas, Raw};
use crate::sampler::events::Events;
use crate::sampler::namer::MAX_DEPTH;
use crate::{THREAD_PREFIX, clock, os_threads};

/// Handlers that can run at once. Room that is never used takes no memory.
const SCRATCH_COUNT: usize = 512;

pub static ARENAS: Arenas = Arenas::new();
static HANDLER: OnceLock<Handler> = OnceLock::new();
static IS_SILENT: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub struct Signal(c_int);

struct Handler {
    signal: Signal,
    walker: AsyncWalker,
    scratch: Box<[Scratch]>,
}

/// Room for a walk. The thread's own stack may be nearly full.
#[repr(C)]
struct Scratch {
    is_taken: AtomicBool,
    frames: UnsafeCell<[AsyncFrame; MAX_DEPTH]>,
}

// SAFETY: only the thread that set `is_taken` touches the frames.
unsafe impl Sync for Scratch {}

/// The handler stays for good, since a signal can still be on its way after its timer is gone.
///
/// The signal is a real-time one that nobody handles yet, which leaves SIGPROF to async-profiler and
/// JFR whether they come before us or after.
pub fn install(events: &Events, env: &mut Env) -> Result<Signal> {
    if let Some(handler) = HANDLER.get() {
        return Ok(handler.signal);
    }
    let walker = AsyncWalker::new(events.vm, env, events.threads, &format!("{THREAD_PREFIX}start"))?;
    ARENAS.allocate();
    // SAFETY: all zeros is a valid action and a valid scratch, and the handler has the right signature.
    unsafe {
        let is_free = |&number: &c_int| {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(number, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL
        };
        // Libraries count from the ends of the range: the JDK takes the third from the top.
        let number = (libc::SIGRTMIN() + 8..libc::SIGRTMAX() - 8).rfind(is_free);
        let number = number.ok_or_else(|| Error::Missing("free real-time signal".into()))?;
        let scratch = Box::new_zeroed_slice(SCRATCH_COUNT).assume_init();
        let handler = HANDLER.get_or_init(|| Handler { signal: Signal(number), walker, scratch });

        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        // No other profiler may see the thread in the middle of a walk. The walk itself faults on purpose.
        libc::sigfillset(&mut action.sa_mask);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigdelset(&mut action.sa_mask, fault);
        }
        libc::sigaction(number, &action, ptr::null_mut());
        Ok(handler.signal)
    }
}

/// Makes the handler do nothing from now on.
pub fn silence() {
    IS_SILENT.store(true, Relaxed);
}

/// The fields of a timer's `siginfo_t`.
#[repr(C)]
struct TimerInfo {
    _number_error_and_code: [c_int; 4],
    _timer: c_int,
    overruns: c_int,
    thread_id: i64,
}

unsafe extern "C" fn handle(_: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(handler) = HANDLER.get().filter(|_| !IS_SILENT.load(Relaxed)) else { return };
    // SAFETY: the kernel passes valid arguments, and the scratch is ours while its flag is set.
    unsafe {
        if (*info).si_code != libc::SI_TIMER {
            return;
        }
        let timer = &*info.cast::<TimerInfo>();
        let count = 1 + timer.overruns.max(0) as u64;
        let Some(scratch) = handler.scratch.iter().find(|scratch| !scratch.is_taken.swap(true, Acquire))
        else {
            return ARENAS.count_dropped(count);
        };
        let errno = *libc::__errno_location();
        let frames = &mut *scratch.frames.get();
        let walked = handler.walker.walk(interrupted(info, context.cast()), frames);
        let raw = Raw {
            timer_thread_id: timer.thread_id,
            thread_id: handler.walker.mounted_thread_id().unwrap_or(timer.thread_id),
            ticks: clock::ticks(),
            count,
            unwalkable: walked.err(),
        };
        match walked {
            Ok(depth) => ARENAS.write(raw, frames.iter().take(depth).map(|frame| frame.method)),
            Err(_) => ARENAS.write(raw, handler.walker.vm_caller().into_iter()),
        }
        scratch.is_taken.store(false, Release);
        *libc::__errno_location() = errno;
    }
}

/// Another profiler's timer often expires on the same clock tick. The kernel then sets up its
/// handler and ours on top, and where the thread really was is in that handler's third argument.
///
/// # Safety
/// The arguments are those of the running handler.
unsafe fn interrupted<'a>(info: *mut siginfo_t, context: *const ucontext_t) -> &'a ucontext_t {
    // SAFETY: by the contract above. The three registers stand so only in a frame that the kernel made.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        {
            let register = |index: c_int| (*context).uc_mcontext.gregs[index as usize] as usize;
            let (their_info, their_context) = (register(libc::REG_RSI), register(libc::REG_RDX));
            if their_context == register(libc::REG_RSP).wrapping_add(size_of::<usize>())
                && their_info.wrapping_sub(their_context) == info.addr().wrapping_sub(context.addr())
                && *(register(libc::REG_RSP) as *const usize) == *context.cast::<usize>().sub(1)
            {
                return &*(their_context as *const ucontext_t);
            }
        }
        let _ = info;
        &*context
    }
}

/// Signals a thread each time that it has used an interval of CPU, until it is dropped.
pub struct Timer(c_int);

impl Timer {
    /// `first` is a reading of the thread's CPU clock.
    pub fn start(
        signal: Signal,
        os_id: i32,
        thread_id: i64,
        first: Duration,
        interval: Duration,
    ) -> io::Result<Self> {
        let time = |span: Duration| libc::timespec {
            tv_sec: span.as_secs() as _,
            tv_nsec: span.subsec_nanos().into(),
        };
        let checked = |result| if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
        let times = libc::itimerspec { it_value: time(first), it_interval: time(interval) };
        // SAFETY: the structs outlive the calls. Older C libraries keep these functions in librt, which
        // need not be loaded, so the kernel is called directly.
        unsafe {
            let mut event: libc::sigevent = mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_notify_thread_id = os_id;
            event.sigev_signo = signal.0;
            event.sigev_value.sival_ptr = thread_id as *mut c_void;
            let mut id: c_int = 0;
            checked(libc::syscall(
                libc::SYS_timer_create,
                os_threads::cpu_clock(os_id),
                &raw const event,
                &raw mut id,
            ))?;
            let timer = Self(id);
            checked(libc::syscall(
                libc::SYS_timer_settime,
                id,
                libc::TIMER_ABSTIME,
                &raw const times,
                ptr::null::<c_void>(),
            ))?;
            Ok(timer)
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is ours.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.0) };
    }
}
