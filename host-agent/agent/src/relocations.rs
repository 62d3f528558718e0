//! Gives back the megabyte of relocations, which only the dynamic loader reads, and only once.
#![allow(unsafe_code, reason = "the linker script names their place")]

unsafe extern "C" {
    static sandweft_relocations: u8;
    static sandweft_relocations_end: u8;
}

const PAGE_BYTES: usize = 4096;

pub fn release() {
    let (start, end) = (&raw const sandweft_relocations, &raw const sandweft_relocations_end);
    let first_page = start.map_addr(|address| address.next_multiple_of(PAGE_BYTES));
    let length = end.addr().saturating_sub(first_page.addr()) / PAGE_BYTES * PAGE_BYTES;
    // SAFETY: these pages are a read-only mapping of the file, so a later read would bring the same bytes back.
    unsafe { libc::madvise(first_page.cast_mut().cast(), length, libc::MADV_DONTNEED) };
}
