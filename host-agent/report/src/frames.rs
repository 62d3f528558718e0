//! What frames' names tell.

use std::borrow::Cow;

const RUNTIME_PACKAGES: &[&str] = &["java.", "javax.", "jdk.", "sun.", "com.sun.", "scala.", "kotlin."];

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

/// Where a pool's thread waits for its next task.
const POOL_FRAMES: &[&str] =
    &["java.util.concurrent.ThreadPoolExecutor.getTask", "java.util.concurrent.ForkJoinPool.awaitWork"];

/// Where other threads wait for something to do.
const QUEUE_FRAMES: &[&str] =
    &["java.lang.ref.ReferenceQueue.remove", "java.util.concurrent.LinkedBlockingQueue.take"];

/// No wait is further than this from the method that asked for it.
const WAIT_DEPTH: usize = 12;

/// Whether it belongs to the JDK or a language's own library, which users seldom can change.
pub fn is_runtime(frame: &str) -> bool {
    RUNTIME_PACKAGES.iter().any(|package| frame.starts_with(package))
}

/// Whether it stands for something other than a method, as `_jvm_.gc` and `new byte[]` do.
pub fn is_marker(frame: &str) -> bool {
    ["new ", "lock "].iter().any(|start| frame.starts_with(start))
        || frame.starts_with('_') && frame.contains("_.")
}

pub fn waits_natively(innermost: &str) -> bool {
    WAITING_FRAMES.iter().any(|waiting| innermost.starts_with(waiting))
}

/// Stacks are innermost first.
pub fn awaits_task(stack: &[impl AsRef<str>]) -> bool {
    stack.iter().take(WAIT_DEPTH).any(|frame| POOL_FRAMES.contains(&frame.as_ref()))
}

/// Whether a thread has nothing to do, as opposed to being held up in its work.
pub fn is_idle(stack: &[impl AsRef<str>], state: &str) -> bool {
    let frames = || stack.iter().map(AsRef::as_ref);
    match state {
        "RUNNABLE" => frames().next().is_some_and(waits_natively),
        "WAITING" | "TIMED_WAITING" => {
            awaits_task(stack)
                || frames().take(WAIT_DEPTH).any(|frame| QUEUE_FRAMES.contains(&frame))
                || frames().all(is_runtime)
        }
        _ => false,
    }
}

/// Without what differs from one JVM to the next, so that fleets merge and runs compare:
/// `a.B$$Lambda$7/0x0000123.run` becomes `a.B$$Lambda.run`.
pub fn stable(frame: &str) -> Cow<'_, str> {
    let Some((class, method)) = frame.rsplit_once('.') else { return frame.into() };
    let numbered = [
        "$$Lambda",
        "LambdaForm$DMH",
        "LambdaForm$MH",
        "GeneratedMethodAccessor",
        "GeneratedConstructorAccessor",
    ];
    let end = numbered.iter().find_map(|mark| Some(class.find(mark)? + mark.len()));
    match end {
        Some(end) if end < class.len() => format!("{}.{method}", &class[..end]).into(),
        _ => frame.into(),
    }
}

/// `Class.method`, without the package.
pub fn short(frame: &str) -> &str {
    frame.rmatch_indices('.').nth(1).map_or(frame, |(dot, _)| &frame[dot + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_classes_lose_their_numbers() {
        for frame in
            ["a.B$$Lambda$7/123.run", "a.B$$Lambda/0x00007f.run", "a.B$$Lambda$7.0x08.run", "a.B$$Lambda.run"]
        {
            assert_eq!(stable(frame), "a.B$$Lambda.run");
        }
        assert_eq!(stable("a.B.lambda$go$0"), "a.B.lambda$go$0");
    }

    #[test]
    fn a_thread_that_is_held_up_is_not_idle() {
        assert!(is_idle(&["sun.nio.ch.EPoll.wait", "a.Server.run"], "RUNNABLE"));
        assert!(is_idle(&["java.lang.Object.wait", "java.util.TimerThread.run"], "WAITING"));
        assert!(!is_idle(&["java.lang.Thread.sleep", "a.Shop.findPrice"], "TIMED_WAITING"));
        assert!(!is_idle(&["java.util.Hashtable.get"], "BLOCKED"));
    }
}
