//! Ends a command whose thread is inside a Java call. A second thread watches for the reason to end it, and
//! interrupts the first, but only where that cannot harm the application.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::Result;
use jni::{jni_sig, jni_str};
use sandweft_collect::{THREAD_PREFIX, calls};
use sandweft_jvm::{Env, JObject, Vm, caught};
use sandweft_model::control::{self, Reply, Status};

use crate::Session;
use crate::following::is_jdk;
use crate::jobs::Job;
use crate::output::{Output, SLICE};

/// After this long, whoever waits for the command is told what holds it.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_FRAMES: usize = 4096;
/// The waits of `java.util.concurrent` that keep an interrupt for later, when it might close a channel.
const DEAF_WAITS: [&str; 7] = [
    "lock",
    "readLock",
    "writeLock",
    "join",
    "arriveAndAwaitAdvance",
    "awaitUninterruptibly",
    "acquireUninterruptibly",
];

/// Runs `body`, which calls Java code that may block, so that Ctrl-C, `kill` and `stop` reach it.
pub fn escorted(
    session: &mut Session,
    env: &mut Env,
    body: impl FnOnce(&mut Session, &mut Env) -> Result<()>,
) -> Result<()> {
    let thread = session.vm.current_thread(env)?;
    let thread = env.new_global_ref(thread)?;
    let done = Done(Arc::default());
    let mut escort = Escort {
        vm: session.vm,
        job: session.job.clone(),
        output: session.output.share()?,
        is_done: done.0.clone(),
    };
    let name = format!("{THREAD_PREFIX}escort");
    session.vm.spawn(env, &name, move |env| calls::suppressed(|| escort.follow(env, &thread)))?;
    // A call that was interrupted fails, which is no failure of the command.
    body(session, env).map_err(|error| session.job.check().map_or_else(Into::into, |()| error))
}

struct Done(Arc<AtomicBool>);

impl Drop for Done {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

struct Escort {
    vm: Vm,
    job: Arc<Job>,
    output: Output,
    is_done: Arc<AtomicBool>,
}

impl Escort {
    fn follow(&mut self, env: &mut Env, thread: &JObject) {
        while self.job.check().is_ok() && !self.is_done.load(SeqCst) {
            if self.output.sleep(SLICE).is_err() {
                self.job.ask_to_end("interrupted");
            }
        }
        let asked = Instant::now();
        while !self.is_done.load(SeqCst) {
            let obstacle = caught(env, |env| self.interrupt(env, thread)).ok().flatten();
            if let Some(obstacle) = obstacle.filter(|_| asked.elapsed() >= PATIENCE) {
                let status = Reply::Status(Status::failure(self.job.set_obstacle(&obstacle)));
                let _ = control::encode(&status).map(|line| self.output.write(&line, &self.job));
                self.output = Output::Detached;
                if self.job.is_orphan() {
                    return;
                }
            }
            // Each look at its stack can pause the JVM.
            std::thread::sleep((asked.elapsed() / 10).clamp(SLICE, PATIENCE / 2));
        }
    }

    /// Interrupts the thread if that is safe, and says what it is doing. None if it runs no Java code.
    fn interrupt(&self, env: &mut Env, thread: &JObject) -> sandweft_jvm::Result<Option<String>> {
        let Some((state, frames)) = self.vm.stacks(&[thread], MAX_FRAMES)?.pop() else { return Ok(None) };
        let names: Vec<_> =
            frames.iter().filter_map(|frame| self.vm.method_name(env, frame.method).ok()).collect();
        let Some((class, method)) = names.iter().find(|(class, _)| !is_jdk(class)).or(names.last()) else {
            return Ok(None);
        };
        let mut wait = names
            .iter()
            .take_while(|(class, _)| is_jdk(class))
            .filter(|(class, _)| class != "java.lang.Thread");
        // Naming took a while, in which it may have woken.
        let doing = if state.is_runnable() || self.vm.thread_state(thread)?.is_runnable() {
            "is computing, or in I/O, which an interrupt could close for the application too"
        } else if names.iter().any(|(_, method)| method == "<clinit>") {
            "waits while it initialises a class, which an interrupt would break for good"
        } else if state.name() == "BLOCKED" || wait.any(|(_, method)| DEAF_WAITS.contains(&method.as_str())) {
            "waits for a lock or a result in a way that cannot be interrupted"
        } else {
            env.call_method(thread, jni_str!("interrupt"), jni_sig!("()V"), &[])?;
            "waits on, although it was interrupted"
        };
        Ok(Some(format!("{class}.{method}, and {doing}")))
    }
}
