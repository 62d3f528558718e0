//! The JVM's `-XX` flags.

use std::ffi::CStr;

use super::layout::Layout;
use super::peek;
use crate::{Error, Result, Vm};

/// JDK 8 has the second name.
const FLAG: &[&str] = &["JVMFlag", "Flag"];
/// The bits of a flag's attributes that say who set it; all clear if nobody did.
const ORIGIN: u32 = 0xf;

/// Makes the JIT record which inlined method each instruction belongs to, from now on, unless the
/// user has chosen otherwise. JVMTI can only do that by posting an event for each compilation.
pub fn keep_debug_info_between_safepoints(vm: Vm) -> Result<()> {
    let layout = Layout::of(vm)?;
    let [table, count, name, value, attributes] =
        ["flags", "numFlags", "_name", "_addr", "_flags"].map(|field| layout.field(FLAG, field));
    let (name, size) = (name?, layout.size(FLAG)?);
    // SAFETY: the table is static, and its last entry has no name. This flag is a bool that each
    // compilation reads once, at its start.
    unsafe {
        let mut flags = (peek::<usize>(table?)..).step_by(size).take(peek::<usize>(count?) - 1);
        let flag = flags.find(|flag| CStr::from_ptr(peek(flag + name)) == c"DebugNonSafepoints");
        let flag = flag.ok_or_else(|| Error::Missing("flag DebugNonSafepoints".into()))?;
        if peek::<u32>(flag + attributes?) & ORIGIN == 0 {
            peek::<*mut bool>(flag + value?).write_volatile(true);
        }
    }
    Ok(())
}
