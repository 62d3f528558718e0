//! Big-endian reading and writing.

use crate::Malformed;

pub(crate) const TRUNCATED: Malformed = Malformed("it ends too early");

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(TRUNCATED)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (head, rest) = self.0.split_first_chunk().ok_or(TRUNCATED)?;
        self.0 = rest;
        Ok(*head)
    }

    pub fn u8(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Malformed> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn i32(&mut self) -> Result<i32, Malformed> {
        self.array().map(i32::from_be_bytes)
    }

    /// A 16-bit count and that many rows of `N` bytes.
    pub fn table<const N: usize>(&mut self) -> Result<&'a [[u8; N]], Malformed> {
        let rows = usize::from(self.u16()?);
        Ok(self.take(rows * N)?.as_chunks().0)
    }

    /// What has been read since this reader was at `earlier`.
    pub fn since(self, earlier: Self) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }
}

/// The 16-bit value in the given column of a table's row.
pub(crate) fn column<const N: usize>(row: &[u8; N], index: usize) -> u16 {
    u16::from_be_bytes([row[2 * index], row[2 * index + 1]])
}

pub(crate) trait Put {
    fn put_u16(&mut self, value: u16);

    /// Overwrites bytes that were written earlier.
    fn patch(&mut self, at: usize, bytes: &[u8]);

    /// Writes an attribute's name and length, and then whatever `body` writes.
    fn put_attribute<E>(&mut self, name: u16, body: impl FnOnce(&mut Self) -> Result<(), E>)
    -> Result<(), E>;
}

impl Put for Vec<u8> {
    #[inline]
    fn put_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    #[inline]
    fn patch(&mut self, at: usize, bytes: &[u8]) {
        self[at..at + bytes.len()].copy_from_slice(bytes);
    }

    fn put_attribute<E>(
        &mut self,
        name: u16,
        body: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.put_u16(name);
        self.extend_from_slice(&[0; 4]);
        let start = self.len();
        body(self)?;
        self.patch(start - 4, &((self.len() - start) as u32).to_be_bytes());
        Ok(())
    }
}
