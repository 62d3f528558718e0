//! Finds the generated code that an address lies in, without locking or allocating.

use std::ffi::CStr;
use std::ptr::NonNull;

use super::layout::Layout;
use super::peek;
use crate::{MethodId, Result};

/// In a heap's segment map, a free segment. Any other value is a distance back towards its block's start.
const FREE: u8 = 0xff;
const NMETHOD: &[&str] = &["nmethod", "CompiledMethod"];

pub struct CodeCache {
    heaps: Vec<usize>,
    /// In a heap.
    memory: usize,
    segment_map: usize,
    segment_shift: usize,
    /// In either of a heap's spaces: the bounds of the part that is committed.
    low: usize,
    high: usize,
    block_header: usize,
    block_is_used: usize,
    /// In a blob.
    name: usize,
    frame_words: usize,
    method: usize,
    entry: Entry,
    /// The way from a method to its id.
    const_method: usize,
    method_number: usize,
    constants: usize,
    holder: usize,
    method_ids: usize,
}

enum Entry {
    Pointer(usize),
    Offsets { code: usize, entry: usize },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Compiled,
    Interpreter,
    /// A virtual or interface call on its way to the method. It has no frame.
    Dispatch,
    /// An intrinsic, such as an array copy.
    Routine,
    Other,
}

impl Code {
    pub fn is_java(self) -> bool {
        matches!(self, Self::Compiled | Self::Interpreter)
    }
}

#[derive(Clone, Copy)]
pub struct Blob {
    address: usize,
    pub code: Code,
    /// With the return address.
    pub frame_bytes: usize,
}

impl CodeCache {
    pub fn find(layout: &Layout) -> Result<Self> {
        let field = |owner, name| layout.field(&[owner], name);
        // SAFETY: the heaps are made at start-up and never change.
        let heaps = unsafe {
            match field("CodeCache", "_heaps") {
                Ok(heaps) => {
                    let list = peek::<usize>(heaps);
                    let length = peek::<i32>(
                        list + layout.field(&["GrowableArrayBase", "GenericGrowableArray"], "_len")?,
                    );
                    let first = peek::<*const usize>(list + field("GrowableArray<int>", "_data")?);
                    std::slice::from_raw_parts(first, length as usize).to_vec()
                }
                Err(_) => vec![peek(field("CodeCache", "_heap")?)],
            }
        };
        Ok(Self {
            heaps,
            memory: field("CodeHeap", "_memory")?,
            segment_map: field("CodeHeap", "_segmap")?,
            segment_shift: field("CodeHeap", "_log2_segment_size")?,
            low: field("VirtualSpace", "_low")?,
            high: field("VirtualSpace", "_high")?,
            block_header: layout.size(&["HeapBlock"])?,
            block_is_used: field("HeapBlock::Header", "_used")?,
            name: field("CodeBlob", "_name")?,
            frame_words: field("CodeBlob", "_frame_size")?,
            method: layout.field(NMETHOD, "_method")?,
            entry: match field("nmethod", "_verified_entry_point") {
                Ok(pointer) => Entry::Pointer(pointer),
                Err(_) => Entry::Offsets {
                    code: field("CodeBlob", "_code_offset")?,
                    entry: field("nmethod", "_verified_entry_offset")?,
                },
            },
            const_method: field("Method", "_constMethod")?,
            method_number: field("ConstMethod", "_method_idnum")?,
            constants: field("ConstMethod", "_constants")?,
            holder: field("ConstantPool", "_pool_holder")?,
            method_ids: field("InstanceKlass", "_methods_jmethod_ids")?,
        })
    }

    /// # Safety
    /// If `pc` is in the code cache, the calling thread runs that code or will return to it, which
    /// keeps it from being freed.
    pub unsafe fn blob(&self, pc: usize) -> Option<Blob> {
        // SAFETY: only committed memory is read, and by the contract the block is not changing.
        unsafe {
            let bound = |heap: usize, bound: usize| peek::<usize>(heap + self.memory + bound);
            let &heap = self
                .heaps
                .iter()
                .find(|&&heap| (bound(heap, self.low)..bound(heap, self.high)).contains(&pc))?;
            let (low, shift) = (bound(heap, self.low), peek::<i32>(heap + self.segment_shift));
            let map = peek::<usize>(heap + self.segment_map + self.low);
            let mut segment = (pc - low) >> shift;
            loop {
                match peek::<u8>(map + segment) {
                    0 => break,
                    FREE => return None,
                    distance => segment = segment.checked_sub(distance.into())?,
                }
            }
            let block = low + (segment << shift);
            if peek::<u8>(block + self.block_is_used) == 0 {
                return None;
            }
            let address = block + self.block_header;
            let name = NonNull::new(peek(address + self.name))?;
            let code = match CStr::from_ptr(name.as_ptr()).to_bytes() {
                b"nmethod" | b"native nmethod" => Code::Compiled,
                b"Interpreter" => Code::Interpreter,
                b"vtable chunks" => Code::Dispatch,
                name if name.starts_with(b"StubRoutines") => Code::Routine,
                _ => Code::Other,
            };
            let frame_words = usize::try_from(peek::<i32>(address + self.frame_words)).unwrap_or(0);
            Some(Blob { address, code, frame_bytes: frame_words * size_of::<usize>() })
        }
    }

    /// Where a compiled method starts to build its frame.
    ///
    /// # Safety
    /// `blob` is [`Code::Compiled`], and still in use by this thread.
    pub unsafe fn entry(&self, blob: Blob) -> usize {
        let at = blob.address;
        // SAFETY: by the contract above.
        unsafe {
            match self.entry {
                Entry::Pointer(field) => peek(at + field),
                Entry::Offsets { code, entry } => {
                    at + peek::<u32>(at + code) as usize + usize::from(peek::<u16>(at + entry))
                }
            }
        }
    }

    /// Null if the method has been given no id.
    ///
    /// # Safety
    /// As for [`Self::entry`].
    pub unsafe fn method(&self, blob: Blob) -> MethodId {
        // SAFETY: running code keeps its method and class alive. The table of ids starts with its length.
        let id = || unsafe {
            let follow = |at: usize| Some(peek::<usize>(at)).filter(|&pointer| pointer != 0);
            let constant = follow(follow(blob.address + self.method)? + self.const_method)?;
            let number = usize::from(peek::<u16>(constant + self.method_number));
            let ids = follow(follow(follow(constant + self.constants)? + self.holder)? + self.method_ids)?;
            (number < peek(ids)).then(|| peek(ids + (1 + number) * size_of::<usize>()))
        };
        MethodId(id().unwrap_or(0))
    }
}
