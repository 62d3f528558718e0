//! This process's threads as the kernel knows them.
#![allow(unsafe_code, reason = "no safe wrapper takes another thread's clock")]

use std::mem::MaybeUninit;

/// The clock that counts a thread's CPU time.
pub fn cpu_clock(os_id: i32) -> libc::clockid_t {
    // The kernel's encoding: the inverted id, then flags for "one thread" and "scheduler's time".
    (!os_id << 3) | 0b110
}

/// None if the thread has ended.
pub fn cpu_nanos(os_id: i32) -> Option<u64> {
    let mut time = MaybeUninit::<libc::timespec>::uninit();
    // SAFETY: the kernel checks the clock, and fills in the time if it succeeds.
    let time = unsafe {
        (libc::clock_gettime(cpu_clock(os_id), time.as_mut_ptr()) == 0).then(|| time.assume_init())
    }?;
    Some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

pub fn current() -> i32 {
    rustix::thread::gettid().as_raw_pid()
}

pub fn all() -> impl Iterator<Item = i32> {
    let tasks = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    tasks.filter_map(|task| task.file_name().to_str()?.parse().ok())
}

/// The kernel keeps the first 15 bytes.
pub fn name(os_id: i32) -> Option<String> {
    let name = std::fs::read(format!("/proc/self/task/{os_id}/comm")).ok()?;
    Some(String::from_utf8_lossy(&name).trim_end().into())
}
