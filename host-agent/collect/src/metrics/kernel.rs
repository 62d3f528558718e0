//! CPU, memory and I/O as the kernel counts them. None of it needs the JVM.

use std::fs::read_to_string;

use rustix::time::ClockId;
use sandweft_pipeline::metrics::{CpuTicks, Io, IoBytes, ProcessIo, ProcessUsage};

use crate::clock;

/// Turns cumulative CPU time into load since the previous reading.
pub struct CpuMeter {
    process_nanos: u64,
    /// Since boot. The first reading is measured from the start of the process.
    wall_nanos: u64,
    busy_ticks: u64,
    all_ticks: u64,
    system_load: Option<f64>,
}

impl Default for CpuMeter {
    fn default() -> Self {
        let wall_nanos = process_start_nanos().unwrap_or(0);
        Self { process_nanos: 0, wall_nanos, busy_ticks: 0, all_ticks: 0, system_load: None }
    }
}

impl CpuMeter {
    pub fn read(&mut self) -> ProcessUsage {
        let (process_nanos, wall_nanos) =
            (clock::nanos(ClockId::ProcessCPUTime), clock::nanos(ClockId::Boottime));
        // This counts a container's CPU quota, as the JVM does.
        let cpus = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let process_cpu_load = share(
            process_nanos.saturating_sub(self.process_nanos),
            wall_nanos.saturating_sub(self.wall_nanos) * cpus,
        );
        (self.process_nanos, self.wall_nanos) = (process_nanos, wall_nanos);

        let stat = read_to_string("/proc/stat").unwrap_or_default();
        if let Some((_, ticks)) = cpu_lines(&stat).next() {
            // Guest time, from the ninth column on, is already part of user time.
            let all: u64 = ticks.iter().take(8).sum();
            let busy = all - ticks[3] - ticks[4];
            // Two readings within one tick keep the earlier load.
            let load = share(busy.saturating_sub(self.busy_ticks), all.saturating_sub(self.all_ticks));
            self.system_load = load.or(self.system_load);
            (self.busy_ticks, self.all_ticks) = (busy, all);
        }

        let status = std::fs::read("/proc/self/status").unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let bytes = |name| field(&status, name).map(|kilobytes| kilobytes * 1024);
        ProcessUsage {
            process_cpu_load,
            system_cpu_load: self.system_load,
            process_cpu_time: process_nanos,
            vm_rss: bytes("VmRSS"),
            vm_hwm: bytes("VmHWM"),
            vm_size: bytes("VmSize"),
            vm_peak: bytes("VmPeak"),
        }
    }
}

pub fn io() -> Io {
    let [own, stat] = ["/proc/self/io", "/proc/stat"].map(|path| read_to_string(path).unwrap_or_default());
    let [rchar, wchar, read_bytes, write_bytes] =
        ["rchar", "wchar", "read_bytes", "write_bytes"].map(|name| field(&own, name));
    let stat = cpu_lines(&stat).map(|(cpu, ticks)| CpuTicks {
        cpu: cpu.into(),
        user: ticks[0],
        nice: ticks[1],
        system: ticks[2],
        idle: ticks[3],
        iowait: ticks[4],
    });
    Io { process: ProcessIo { io: IoBytes { rchar, wchar, read_bytes, write_bytes } }, stat: stat.collect() }
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| (part as f64 / whole as f64).min(1.0))
}

/// The number after `name:`.
fn field(text: &str, name: &str) -> Option<u64> {
    text.lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.split_whitespace().next()?.parse().ok())
}

/// The label and the five or more numbers of each CPU's line, the machine's total first.
fn cpu_lines(stat: &str) -> impl Iterator<Item = (&str, Vec<u64>)> {
    stat.lines().filter(|line| line.starts_with("cpu")).filter_map(|line| {
        let mut words = line.split_whitespace();
        let (label, ticks) = (words.next()?, words.map_while(|word| word.parse().ok()).collect::<Vec<_>>());
        (ticks.len() >= 5).then_some((label, ticks))
    })
}

fn process_start_nanos() -> Option<u64> {
    let stat = read_to_string("/proc/self/stat").ok()?;
    // The start time is the 22nd field; the second is a name, which may hold spaces.
    let ticks: u64 = stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()?;
    Some(ticks * (1_000_000_000 / rustix::param::clock_ticks_per_second()))
}
