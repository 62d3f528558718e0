//! Values by name, in bounded memory.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// What a name costs besides its text, roughly.
const ENTRY_BYTES: usize = 64;
const SEPARATOR: char = '\0';

/// Numbers each name in the order of first sight, and keeps a value for it.
#[derive(Debug)]
pub struct Names<V = ()> {
    values: IndexMap<Box<str>, V, RandomState>,
    bytes: usize,
}

impl<V> Default for Names<V> {
    fn default() -> Self {
        Self { values: IndexMap::default(), bytes: 0 }
    }
}

impl<V: Default> Names<V> {
    pub fn find(&self, name: &str) -> Option<u32> {
        self.values.get_index_of(name).map(|index| index as u32)
    }

    pub fn index(&mut self, name: &str) -> u32 {
        self.find(name).unwrap_or_else(|| {
            self.bytes += name.len() + ENTRY_BYTES + size_of::<V>();
            self.values.insert_full(name.into(), V::default()).0 as u32
        })
    }

    /// None if the name is new and the names already take `most_bytes`.
    pub fn index_within(&mut self, name: &str, most_bytes: usize) -> Option<u32> {
        if self.bytes < most_bytes { Some(self.index(name)) } else { self.find(name) }
    }

    pub fn value_within(&mut self, name: &str, most_bytes: usize) -> Option<&mut V> {
        self.index_within(name, most_bytes).map(|index| self.value(index))
    }

    pub fn value(&mut self, index: u32) -> &mut V {
        &mut self.values[index as usize]
    }

    pub fn name(&self, index: u32) -> &str {
        self.values.get_index(index as usize).map_or("", |(name, _)| name)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn into_entries(self) -> impl Iterator<Item = (String, V)> {
        self.values.into_iter().map(|(name, value)| (name.into(), value))
    }

    /// For names that [`joined`] made.
    pub fn into_parts(self) -> impl Iterator<Item = (Vec<String>, V)> {
        self.values
            .into_iter()
            .map(|(name, value)| (name.split(SEPARATOR).map(str::to_owned).collect(), value))
    }

    pub fn into_list(self) -> Vec<String> {
        self.into_entries().map(|(name, _)| name).collect()
    }
}

/// One name from several parts.
pub fn joined(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut name = String::with_capacity(128);
    for part in parts {
        match part.as_ref() {
            part if part.contains(SEPARATOR) => name.push_str(&part.replace(SEPARATOR, "\u{2400}")),
            part => name.push_str(part),
        }
        name.push(SEPARATOR);
    }
    name.pop();
    name
}

/// Sorts by `weight`, heaviest first, and keeps at most `most`.
pub fn heaviest<T>(items: impl IntoIterator<Item = T>, most: usize, weight: impl Fn(&T) -> f64) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    items.truncate(most);
    items
}
