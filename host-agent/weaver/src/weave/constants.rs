//! Constants appended to the pool. Existing ones never move, so untouched bytes stay valid.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::bytes::Put;
use crate::read::pool::{CLASS, INTEGER, METHOD, NAME_AND_TYPE, UTF8};
use crate::{Hook, Skip};

pub struct Constants<'a> {
    entries: Vec<u8>,
    count: u16,
    classes: BTreeMap<&'a [u8], u16>,
    integers: BTreeMap<i32, u16>,
    /// Each with the place of its descriptor in `entries`. A class calls few hooks.
    hooks: Vec<(Hook, Range<usize>, u16)>,
    stack_map_name: Option<u16>,
}

/// A state to go back to.
pub struct Mark {
    length: usize,
    count: u16,
}

impl<'a> Constants<'a> {
    pub fn after(count: u16) -> Self {
        Self {
            entries: Vec::new(),
            count,
            classes: BTreeMap::new(),
            integers: BTreeMap::new(),
            hooks: Vec::new(),
            stack_map_name: None,
        }
    }

    pub fn entries(&self) -> &[u8] {
        &self.entries
    }

    /// The `constant_pool_count` of the whole pool.
    pub fn count(&self) -> u16 {
        self.count
    }

    pub fn mark(&self) -> Mark {
        Mark { length: self.entries.len(), count: self.count }
    }

    pub fn roll_back(&mut self, Mark { length, count }: Mark) {
        self.entries.truncate(length);
        self.count = count;
        self.classes.retain(|_, index| *index < count);
        self.integers.retain(|_, index| *index < count);
        self.hooks.retain(|(_, _, index)| *index < count);
        self.stack_map_name.take_if(|index| *index >= count);
    }

    fn append(&mut self, tag: u8, operands: &[u16]) -> Result<u16, Skip> {
        let index = self.count;
        self.count = index.checked_add(1).ok_or(Skip::ConstantPoolFull)?;
        if self.entries.is_empty() {
            self.entries.reserve(512);
        }
        self.entries.push(tag);
        operands.iter().for_each(|&operand| self.entries.put_u16(operand));
        Ok(index)
    }

    fn utf8(&mut self, text: &[u8]) -> Result<u16, Skip> {
        let index = self.append(UTF8, &[crate::error::count(text.len(), "bytes in a name")?])?;
        self.entries.extend_from_slice(text);
        Ok(index)
    }

    pub fn stack_map_name(&mut self) -> Result<u16, Skip> {
        let index = self.stack_map_name.map_or_else(|| self.utf8(b"StackMapTable"), Ok)?;
        Ok(*self.stack_map_name.insert(index))
    }

    pub fn integer(&mut self, value: i32) -> Result<u16, Skip> {
        if let Some(&index) = self.integers.get(&value) {
            return Ok(index);
        }
        let index = self.append(INTEGER, &[(value >> 16) as u16, value as u16])?;
        self.integers.insert(value, index);
        Ok(index)
    }

    pub fn class(&mut self, name: &'a [u8]) -> Result<u16, Skip> {
        if let Some(&index) = self.classes.get(name) {
            return Ok(index);
        }
        let text = self.utf8(name)?;
        let index = self.append(CLASS, &[text])?;
        self.classes.insert(name, index);
        Ok(index)
    }

    pub fn method(&mut self, hook: Hook, descriptor: &[u8]) -> Result<u16, Skip> {
        let known = self
            .hooks
            .iter()
            .find(|(other, at, _)| self.entries[at.clone()] == *descriptor && *other == hook);
        if let Some(&(_, _, index)) = known {
            return Ok(index);
        }
        let class = self.class(hook.class.as_bytes())?;
        let pair = [self.utf8(hook.name.as_bytes())?, self.utf8(descriptor)?];
        let at = self.entries.len() - descriptor.len()..self.entries.len();
        let name_and_type = self.append(NAME_AND_TYPE, &pair)?;
        let index = self.append(METHOD, &[class, name_and_type])?;
        self.hooks.push((hook, at, index));
        Ok(index)
    }
}
