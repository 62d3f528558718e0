//! Randomness.

/// Bytes fit for keys and nonces.
pub fn bytes<const COUNT: usize>() -> [u8; COUNT] {
    const { assert!(COUNT <= 65_536, "the host gives at most 65,536 bytes at a time") };
    let mut bytes = [0; COUNT];
    bytes.copy_from_slice(&crate::sys::random::bytes(COUNT as u32));
    bytes
}
