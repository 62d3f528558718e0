//! Takes the Java stack of a thread from inside a signal handler on that thread.
//!
//! HotSpot's `AsyncGetCallTrace` does the walk, but cannot start where the innermost frame is
//! missing or half built. There it is started from the caller, if that can be found exactly.

use std::ffi::c_void;
use std::sync::mpsc;

use jni::Env;
use libc::ucontext_t;

use super::code::{Blob, Code, CodeCache};
use super::layout::{Layout, symbol};
use super::threads::ThreadFields;
use super::{peek, unwind};
use crate::{Error, MethodId, Result, Vm};

const WORD: usize = size_of::<usize>();
// Values of `JavaThreadState`.
const IN_VM: i32 = 6;
const IN_JAVA: i32 = 8;

/// Laid out as `ASGCT_CallFrame`. The method is null if it has been given no id.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AsyncFrame {
    bytecode_index: i32,
    pub method: MethodId,
}

#[repr(C)]
struct Trace {
    env: usize,
    frame_count: i32,
    frames: *mut AsyncFrame,
}

type GetCallTrace = unsafe extern "C" fn(*mut Trace, i32, *const c_void);

/// Why a sample has no stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwalkable {
    NoJavaFrames,
    DuringGc,
    Deoptimizing,
    InJavaCode,
    InVmOrNative,
}

impl Unwalkable {
    pub const ALL: [Self; 5] =
        [Self::NoJavaFrames, Self::DuringGc, Self::Deoptimizing, Self::InJavaCode, Self::InVmOrNative];
}

#[derive(Clone, Copy)]
struct Registers {
    pc: usize,
    sp: usize,
    fp: usize,
}

pub struct AsyncWalker {
    get_call_trace: GetCallTrace,
    /// Where HotSpot keeps the current thread. Unlike `GetEnv`, reading it never allocates.
    key: libc::pthread_key_t,
    /// Tells a thread that runs Java code from the JVM's own.
    java_thread_vtable: usize,
    /// Offsets in a thread.
    env: usize,
    state: usize,
    mounted_id: Option<usize>,
    /// Where the thread left Java code.
    last_java_sp: usize,
    last_java_pc: usize,
    code: CodeCache,
}

impl AsyncWalker {
    /// Walks need class-load events to be on, and give only the method ids that already exist.
    ///
    /// It learns what a Java thread looks like from a new one of this name. The caller's may be of a
    /// special kind, as the one that runs `agentmain` is.
    pub fn new(vm: Vm, env: &mut Env, threads: ThreadFields, thread_name: &str) -> Result<Self> {
        let (answer, answered) = mpsc::channel();
        vm.spawn(env, thread_name, move |env| _ = answer.send(Self::like_this_thread(vm, env, &threads)))?;
        answered.recv().map_err(|_| Error::Missing("room for another thread".into()))?
    }

    fn like_this_thread(vm: Vm, env: &mut Env, threads: &ThreadFields) -> Result<Self> {
        let layout = Layout::of(vm)?;
        let current = threads.current(env)?;
        let thread = threads.address(env, &current);
        let in_thread = |field| layout.field(&["JavaThread"], field);
        let in_anchor =
            |field| Ok::<_, Error>(in_thread("_anchor")? + layout.field(&["JavaFrameAnchor"], field)?);
        // SAFETY: a key that is not in use reads as null, the thread is this one, and the symbol is that function.
        unsafe {
            let mut keys = 0..libc::sysconf(libc::_SC_THREAD_KEYS_MAX) as libc::pthread_key_t;
            let key = keys.find(|&key| thread != 0 && libc::pthread_getspecific(key) as usize == thread);
            Ok(Self {
                key: key
                    .ok_or_else(|| Error::Missing("thread-local pointer to the current thread".into()))?,
                get_call_trace: std::mem::transmute::<usize, GetCallTrace>(symbol(vm, "AsyncGetCallTrace")?),
                java_thread_vtable: peek(thread),
                env: env.get_raw() as usize - thread,
                state: in_thread("_thread_state")?,
                mounted_id: in_thread("_monitor_owner_id").ok(),
                last_java_sp: in_anchor("_last_Java_sp")?,
                last_java_pc: in_anchor("_last_Java_pc")?,
                code: CodeCache::find(layout)?,
            })
        }
    }

    fn current_thread(&self) -> Option<usize> {
        // SAFETY: HotSpot clears the key before it frees the thread.
        unsafe {
            let thread = libc::pthread_getspecific(self.key) as usize;
            (thread != 0 && peek::<usize>(thread) == self.java_thread_vtable).then_some(thread)
        }
    }

    /// The id of the Java thread that runs here, even a virtual one. From JDK 24.
    pub fn mounted_thread_id(&self) -> Option<i64> {
        // SAFETY: the field is in this thread's own structure.
        Some(unsafe { peek(self.current_thread()? + self.mounted_id?) })
    }

    /// Fills `frames`, innermost first, and returns how many there are. It neither allocates nor locks.
    ///
    /// # Safety
    /// `context` is where the running signal handler interrupted this thread, other signals are
    /// blocked, and the JVM has not begun to exit.
    pub unsafe fn walk(
        &self,
        context: &ucontext_t,
        frames: &mut [AsyncFrame],
    ) -> std::result::Result<usize, Unwalkable> {
        let thread = self.current_thread().ok_or(Unwalkable::NoJavaFrames)?;
        // SAFETY: by the contract above. Each start that is made up is a real frame of this thread.
        unsafe {
            let state = peek::<i32>(thread + self.state);
            let has_anchor = peek::<usize>(thread + self.last_java_sp) != 0;
            if state == IN_JAVA
                && !has_anchor
                && let Some((caller, callee)) = registers(context).and_then(|at| self.caller(at))
            {
                let (inner, outer) = frames.split_at_mut(usize::from(callee.is_some()));
                inner.iter_mut().zip(callee).for_each(|(frame, method)| frame.method = method);
                // One byte back is inside the call, and so in the inlined method that made it.
                let context = with_registers(context, Registers { pc: caller.pc - 1, ..caller });
                return self.trace(thread, &context, outer).map(|count| count + inner.len());
            }
            match self.trace(thread, context, frames) {
                Err(Unwalkable::InJavaCode) if !has_anchor => {
                    let start = registers(context).and_then(|at| self.without_pushed_word(at));
                    self.trace(thread, &with_registers(context, start.ok_or(Unwalkable::InJavaCode)?), frames)
                }
                walked => walked,
            }
        }
    }

    unsafe fn trace(
        &self,
        thread: usize,
        context: &ucontext_t,
        frames: &mut [AsyncFrame],
    ) -> std::result::Result<usize, Unwalkable> {
        let mut trace = Trace { env: thread + self.env, frame_count: 0, frames: frames.as_mut_ptr() };
        // SAFETY: as for `walk`; the JVM writes no more frames than it is told to.
        unsafe { (self.get_call_trace)(&mut trace, frames.len() as i32, std::ptr::from_ref(context).cast()) };
        match trace.frame_count {
            count @ 1.. => Ok(count as usize),
            0 | -8 => Err(Unwalkable::NoJavaFrames),
            -2 => Err(Unwalkable::DuringGc),
            -9 => Err(Unwalkable::Deoptimizing),
            -5 | -6 => Err(Unwalkable::InJavaCode),
            _ => Err(Unwalkable::InVmOrNative),
        }
    }

    /// If the code at `at` has no whole frame: its caller, and its method if it has one.
    unsafe fn caller(&self, at: Registers) -> Option<(Registers, Option<MethodId>)> {
        // SAFETY: the thread runs this blob, whose code is followed by more of its own bytes. The
        // stack is read only between the stack pointer and the frame of a caller.
        unsafe {
            let blob = self.code.blob(at.pc)?;
            let above =
                |pushed: usize, fp| Registers { pc: peek(at.sp + pushed), sp: at.sp + pushed + WORD, fp };
            let (caller, callee) = match blob.code {
                Code::Dispatch => (above(0, at.fp), None),
                Code::Compiled => {
                    let bytes = |start: usize, length| std::slice::from_raw_parts(start as *const u8, length);
                    let entry = self.code.entry(blob);
                    let executed = at.pc.saturating_sub(entry);
                    let caller = match unwind::left_by_epilogue(bytes(at.pc, unwind::EPILOGUE_BYTES)) {
                        Some(0) => above(0, at.fp),
                        Some(left) => above(left, peek(at.sp)),
                        None if executed > unwind::PROLOGUE_BYTES => return None,
                        None => above(unwind::pushed_by_prologue(bytes(entry, executed))?, at.fp),
                    };
                    (caller, Some(self.code.method(blob)))
                }
                Code::Routine => return Some((self.routine_caller(at)?, None)),
                Code::Interpreter | Code::Other => return None,
            };
            self.code.blob(caller.pc)?.code.is_java().then_some((caller, callee))
        }
    }

    /// Some inlined intrinsics, such as the comparison of strings, keep a register on top of the frame.
    unsafe fn without_pushed_word(&self, at: Registers) -> Option<Registers> {
        // SAFETY: the thread runs this blob, and its caller's frame lies above the blob's.
        unsafe {
            let blob = self.code.blob(at.pc).filter(|blob| blob.code == Code::Compiled)?;
            let caller = self.code.blob(peek(at.sp + blob.frame_bytes))?;
            caller.code.is_java().then_some(Registers { sp: at.sp + WORD, ..at })
        }
    }

    /// Most routines keep a frame pointer, with few registers saved under it. Some use rbp for data.
    unsafe fn routine_caller(&self, at: Registers) -> Option<Registers> {
        const MOST_SAVED_BYTES: usize = 512;
        if !at.fp.is_multiple_of(WORD) || !(at.sp..=at.sp + MOST_SAVED_BYTES).contains(&at.fp) {
            return None;
        }
        // SAFETY: a Java thread has far more stack than that above any routine. The bytes before the
        // address are committed, since a blob starts with its header.
        unsafe {
            let caller = Registers { pc: peek(at.fp + WORD), sp: at.fp + 2 * WORD, fp: peek(at.fp) };
            let is_compiled = self.code.blob(caller.pc)?.code == Code::Compiled;
            (is_compiled && unwind::ends_with_call(&peek(caller.pc - 5))).then_some(caller)
        }
    }

    /// Compiled code calls the JVM, to allocate for one, through a stub that the walk cannot start from.
    /// If this thread is in such a call, this is the method that made it.
    pub fn vm_caller(&self) -> Option<MethodId> {
        let thread = self.current_thread().filter(|_| cfg!(target_arch = "x86_64"))?;
        // SAFETY: while the thread is in the VM, the frame that its anchor names is whole, with the
        // return address at its top.
        unsafe {
            let (sp, pc) =
                (peek::<usize>(thread + self.last_java_sp), peek::<usize>(thread + self.last_java_pc));
            if peek::<i32>(thread + self.state) != IN_VM || sp == 0 {
                return None;
            }
            let stub = self.code.blob(if pc == 0 { peek(sp - WORD) } else { pc })?;
            let Blob { code: Code::Other, frame_bytes: frame_bytes @ 1.., .. } = stub else { return None };
            let caller = self.code.blob(peek(sp + frame_bytes - WORD))?;
            (caller.code == Code::Compiled).then(|| self.code.method(caller))
        }
    }
}

#[cfg(target_arch = "x86_64")]
const REGISTERS: [i32; 3] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP];

#[cfg(target_arch = "x86_64")]
fn registers(context: &ucontext_t) -> Option<Registers> {
    let [pc, sp, fp] = REGISTERS.map(|register| context.uc_mcontext.gregs[register as usize] as usize);
    Some(Registers { pc, sp, fp })
}

#[cfg(target_arch = "x86_64")]
fn with_registers(context: &ucontext_t, to: Registers) -> ucontext_t {
    // SAFETY: all zeros is a valid context, and the walk reads only these registers.
    let mut changed: ucontext_t = unsafe { std::mem::zeroed() };
    changed.uc_mcontext.gregs = context.uc_mcontext.gregs;
    for (register, value) in REGISTERS.into_iter().zip([to.pc, to.sp, to.fp]) {
        changed.uc_mcontext.gregs[register as usize] = value as i64;
    }
    changed
}

/// Elsewhere the walk always starts where the thread was interrupted.
#[cfg(not(target_arch = "x86_64"))]
fn registers(_: &ucontext_t) -> Option<Registers> {
    None
}

#[cfg(not(target_arch = "x86_64"))]
fn with_registers(context: &ucontext_t, _: Registers) -> ucontext_t {
    *context
}

impl Default for AsyncFrame {
    fn default() -> Self {
        Self { bytecode_index: 0, method: MethodId(0) }
    }
}
