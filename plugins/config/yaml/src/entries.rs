//! Flattens the tree into entries with dotted keys.

use std::collections::BTreeMap;

use sandweft_sdk::{Entry, Problem, Provided};

use crate::tree::{Node, Value};

/// The host's limits on a provider's answer.
const MAX_ITEMS: usize = 10_000;
const MAX_BYTES: usize = 4 << 20;

pub fn of(root: &Node) -> Result<Provided, Problem> {
    let mut flat = Flat::default();
    match &root.value {
        Value::Null => {}
        Value::Mapping(pairs) => {
            for member in flat.members(pairs)? {
                match member.name {
                    "override" => flat.add_sections(&member)?,
                    key => flat.add(None, key, &member)?,
                }
            }
        }
        _ => {
            return Err(Problem::at(
                root.line,
                "the file must be a mapping, with lines like `metricInterval: 5000`",
            ));
        }
    }
    Ok(flat.provided)
}

/// One key of a mapping, with its value.
struct Member<'a> {
    name: &'a str,
    line: u32,
    value: &'a Value,
}

#[derive(Default)]
struct Flat {
    provided: Provided,
    /// Where each section's keys stand among the entries.
    positions: BTreeMap<(Option<String>, String), usize>,
    bytes: usize,
}

impl Flat {
    fn add_sections(&mut self, sections: &Member) -> Result<(), Problem> {
        for section in self.members_of(sections, "`override` must map each tag to its options")? {
            for option in
                self.members_of(&section, "a tag under `override` must hold options, like `noop: true`")?
            {
                self.add(Some(section.name), option.name, &option)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, section: Option<&str>, key: &str, member: &Member) -> Result<(), Problem> {
        let line = member.line;
        self.spend(line, key.len() + section.map_or(0, str::len))?;
        let mut values = Vec::new();
        match member.value {
            Value::Null => return Ok(()),
            Value::Mapping(pairs) => {
                let inner = self.members(pairs)?;
                return inner
                    .iter()
                    .try_for_each(|inner| self.add(section, &format!("{key}.{}", inner.name), inner));
            }
            Value::Sequence(items) => {
                for item in items.iter() {
                    match text_of(&item.value) {
                        Some(text) => values.push(self.counted(item.line, text)?),
                        None => self.skip(
                            item.line,
                            format!("each item of `{key}` must be one value; this one is left out"),
                        )?,
                    }
                }
            }
            scalar => values.push(self.counted(line, text_of(scalar).unwrap_or_default())?),
        }

        let entry = Entry { section: section.map(str::to_owned), key: key.to_owned(), values, line };
        let next = self.provided.entries.len();
        let position = *self.positions.entry((entry.section.clone(), entry.key.clone())).or_insert(next);
        if position == next {
            self.provided.entries.push(entry);
            return self.spend(line, 0);
        }
        let earlier = std::mem::replace(&mut self.provided.entries[position], entry).line;
        self.skip(
            line,
            format!("`{key}` is also set on line {earlier}, which is left out; use one key with a list"),
        )
    }

    fn members_of<'a>(&mut self, member: &Member<'a>, otherwise: &str) -> Result<Vec<Member<'a>>, Problem> {
        match member.value {
            Value::Mapping(pairs) => self.members(pairs),
            Value::Null => Ok(Vec::new()),
            _ => self.skip(member.line, otherwise.to_owned()).map(|()| Vec::new()),
        }
    }

    /// A mapping's own members, then those that `<<` merges in and that it does not have yet.
    fn members<'a>(&mut self, pairs: &'a [Node]) -> Result<Vec<Member<'a>>, Problem> {
        let (mut members, mut merged) = (Vec::new(), Vec::new());
        for [key, Node { value, .. }] in pairs.as_chunks().0 {
            match (&key.value, value) {
                (Value::Plain(name), Value::Sequence(sources)) if &**name == "<<" => {
                    merged.extend(sources.iter().map(|source| Member {
                        name,
                        line: key.line,
                        value: &source.value,
                    }));
                }
                (Value::Plain(name), _) if &**name == "<<" => {
                    merged.push(Member { name, line: key.line, value })
                }
                (Value::Plain(name), _) if name.starts_with('\u{a0}') => self.skip(
                    key.line,
                    "this line is indented with no-break spaces, and is left out; type plain ones".to_owned(),
                )?,
                (Value::Plain(name) | Value::Text(name), _) => {
                    members.push(Member { name, line: key.line, value })
                }
                _ => self.skip(key.line, "a key must be a name; this one is left out".to_owned())?,
            }
        }
        let mut taken: BTreeMap<_, _> = members.iter().map(|member| (member.name, ())).collect();
        for source in merged {
            let inherited = self.members_of(&source, "`<<` takes a mapping, or a list of them")?;
            members.extend(inherited.into_iter().filter(|member| taken.insert(member.name, ()).is_none()));
        }
        Ok(members)
    }

    fn counted(&mut self, line: u32, text: String) -> Result<String, Problem> {
        self.spend(line, text.len()).map(|()| text)
    }

    fn skip(&mut self, line: u32, message: String) -> Result<(), Problem> {
        let bytes = message.len();
        self.provided.problems.push(Problem { message, line });
        self.spend(line, bytes)
    }

    fn spend(&mut self, line: u32, bytes: usize) -> Result<(), Problem> {
        self.bytes += bytes;
        if self.bytes > MAX_BYTES || self.provided.entries.len() + self.provided.problems.len() > MAX_ITEMS {
            return Err(Problem::at(
                line,
                format_args!("the file holds more than {MAX_ITEMS} options, or 4 MiB of them"),
            ));
        }
        Ok(())
    }
}

/// A scalar as an option's value.
///
/// Only the option knows its type, so the text is kept: YAML 1.1 would turn the tag `1.10` into
/// `1.1`, the password `010` into `8` and the cluster `no` into `false`. Options that are booleans
/// read `yes` and `on` themselves. Thousands grouped by `_` can only be a number.
fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Plain(text) if is_grouped_number(text) => Some(text.replace('_', "")),
        Value::Plain(text) | Value::Text(text) => Some(text.to_string()),
        _ => None,
    }
}

fn is_grouped_number(text: &str) -> bool {
    let Some((first, rest)) = text.split_once('_') else { return false };
    matches!(first.as_bytes(), [b'1'..=b'9', more @ ..] if more.len() < 3)
        && rest.split('_').all(|group| group.len() == 3)
        && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_')
}
