//! What a process took, as the kernel counted it.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, mem};

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub elapsed: Duration,
    /// In user and kernel mode, with that of the children that it waited for.
    pub cpu: Duration,
    /// The peak of its resident memory.
    pub peak_bytes: u64,
}

impl Usage {
    #[expect(unsafe_code, reason = "only wait4 gives the peak memory of one child")]
    pub(crate) fn wait(mut child: Child, start: Instant) -> (ExitStatus, Self) {
        child.stdin = None;
        let mut status = 0;
        // SAFETY: rusage is all integers, so zeros are valid; both pointers are to locals.
        let (reaped, counted) = unsafe {
            let mut counted: libc::rusage = mem::zeroed();
            (libc::wait4(child.id().cast_signed(), &mut status, 0, &mut counted), counted)
        };
        assert!(reaped > 0, "wait for the child: {}", io::Error::last_os_error());
        let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        let (cpu, peak_bytes) =
            (time(counted.ru_utime) + time(counted.ru_stime), counted.ru_maxrss as u64 * 1024);
        (ExitStatus::from_raw(status), Self { elapsed: start.elapsed(), cpu, peak_bytes })
    }
}
