//! Where running threads were found.

use foldhash::HashMap;

use crate::records::types::Stacktrace;

const JDK_PACKAGES: &[&str] = &["java.", "javax.", "jdk.", "sun.", "com.sun."];

/// A thread that waits inside these native methods still counts as RUNNABLE to the JVM.
const WAITING_FRAMES: &[&str] = &[
    "io.netty.channel.epoll.Native.epollWait",
    "java.lang.ProcessHandleImpl.waitForProcessExit",
    "java.lang.UNIXProcess.waitForProcessExit",
    "java.lang.ref.Reference.waitForReferencePendingList",
    "java.net.PlainDatagramSocketImpl.receive",
    "java.net.PlainSocketImpl.socketAccept",
    "sun.nio.ch.EPoll.wait",
    "sun.nio.ch.EPollArrayWrapper.epollWait",
    "sun.nio.ch.Net.accept",
    "sun.nio.ch.ServerSocketChannelImpl.accept0",
    "sun.nio.fs.LinuxWatchService.poll",
];

#[derive(Default)]
pub struct HotFrames {
    /// By innermost frame and, if that is the JDK's, the nearest caller that is not.
    counts: HashMap<(String, Option<String>), u64>,
    pub total: u64,
}

impl HotFrames {
    pub fn add(&mut self, sample: &Stacktrace) {
        let Some(innermost) = sample.stacktrace.first() else { return };
        if &*sample.thread_state != "RUNNABLE"
            || WAITING_FRAMES.iter().any(|idle| innermost.starts_with(idle))
        {
            return;
        }
        let in_jdk = |frame: &str| JDK_PACKAGES.iter().any(|package| frame.starts_with(package));
        let caller = sample.stacktrace.iter().find(|frame| !in_jdk(frame)).filter(|_| in_jdk(innermost));
        let key = (innermost.to_string(), caller.map(|caller| caller.to_string()));
        *self.counts.entry(key).or_default() += sample.count;
        self.total += sample.count;
    }

    /// Frames with their callers and samples, hottest first.
    pub fn ranked(&self) -> Vec<(&(String, Option<String>), u64)> {
        let mut ranked: Vec<_> = self.counts.iter().map(|(key, count)| (key, *count)).collect();
        ranked.sort_unstable_by_key(|&(key, count)| (std::cmp::Reverse(count), key));
        ranked
    }
}
