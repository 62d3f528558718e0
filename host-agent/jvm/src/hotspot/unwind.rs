//! Where the return address is while x86-64 code is building its frame, or has taken it down.
//!
//! Only the exact sequences that HotSpot's compilers emit are known here. Anything else gives no answer.

const WORD: usize = 8;
const PUSH_RBP: u8 = 0x55;
const POP_RBP: u8 = 0x5d;
const RET: u8 = 0xc3;

/// Enough for the longest epilogue.
pub const EPILOGUE_BYTES: usize = 24;
/// Enough for any prologue but that of a huge frame.
pub const PROLOGUE_BYTES: usize = 64;

/// The bytes on the stack above the return address, after the instructions in `executed`, which
/// start at a method's entry. None once the method's own code has begun.
pub fn pushed_by_prologue(mut executed: &[u8]) -> Option<usize> {
    let mut pushed = 0;
    while !executed.is_empty() {
        let (length, bytes) = match *executed {
            // mov [rsp-N], eax: touches the stack ahead
            [0x89, 0x84, 0x24, ..] if pushed == 0 => (7, 0),
            [PUSH_RBP, ..] if pushed == 0 => (1, WORD),
            // mov rbp, rsp
            [0x48, 0x8b, 0xec, ..] => (3, 0),
            // sub rsp, N
            [0x48, 0x83, 0xec, size, ..] => (4, size.into()),
            [0x48, 0x81, 0xec, a, b, c, d, ..] => (7, u32::from_le_bytes([a, b, c, d]) as usize),
            // mov [rsp+N], rbp
            [0x48, 0x89, 0x6c, 0x24, ..] => (5, 0),
            // The entry barrier: padding, then cmp [r15+N], GUARD
            [0x90, ..] => (1, 0),
            [0x66, 0x90, ..] => (2, 0),
            [0x0f, 0x1f, 0x00, ..] | [0x66, 0x66, 0x90, ..] => (3, 0),
            [0x41, 0x81, 0x7f, ..] => (8, 0),
            _ => return None,
        };
        executed = executed.get(length..)?;
        pushed += bytes;
    }
    Some(pushed)
}

/// The bytes on the stack above the return address, if `next` only restores rbp, polls and returns.
/// They are the saved rbp, or nothing.
pub fn left_by_epilogue(next: &[u8]) -> Option<usize> {
    let (mut next, left) = next.strip_prefix(&[POP_RBP]).map_or((next, 0), |rest| (rest, WORD));
    loop {
        let length = match next {
            [RET, ..] => return Some(left),
            // From JDK 16: cmp rsp, [r15+N]; ja
            [0x49, 0x3b, 0x67, ..] => 4,
            [0x49, 0x3b, 0xa7, ..] => 7,
            [0x0f, 0x87, ..] => 6,
            // Before: the polling page into r10, and test [r10], eax; or test [rip+N], eax
            [0x4d, 0x8b, 0x97, ..] => 7,
            [0x49, 0xba, ..] => 10,
            [0x41, 0x85, 0x02, ..] => 3,
            [0x85, 0x05, ..] => 6,
            _ => return None,
        };
        next = next.get(length..)?;
    }
}

/// Whether `before` ends with a call.
pub fn ends_with_call(before: &[u8; 5]) -> bool {
    // call N, or call r10
    matches!(before, [0xe8, ..] | [_, _, 0x41, 0xff, 0xd2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prologue_is_followed_one_instruction_at_a_time() {
        let code = [0x89, 0x84, 0x24, 0x00, 0xc0, 0xfe, 0xff, 0x55, 0x48, 0x83, 0xec, 0x30, 0x8b, 0x46, 0x0c];
        let pushed = [0, 7, 8, 12, 15].map(|executed| pushed_by_prologue(&code[..executed]));
        assert_eq!(pushed, [Some(0), Some(0), Some(8), Some(56), None]);
    }

    #[test]
    fn an_epilogue_must_reach_its_return() {
        let code = [0x48, 0x83, 0xc4, 0x30, 0x5d, 0x49, 0x3b, 0x67, 0x28, 0x0f, 0x87, 1, 0, 0, 0, 0xc3];
        let left = [0, 4, 5, 9, 15].map(|start| left_by_epilogue(&code[start..]));
        assert_eq!(left, [None, Some(8), Some(0), Some(0), Some(0)]);
        assert_eq!(left_by_epilogue(&code[4..15]), None);
    }
}
