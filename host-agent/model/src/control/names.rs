//! The patterns with which commands name classes and methods.

use crate::pattern::matches_wildcards;
use crate::problem::quote;

/// Matches whole names: by wildcards, or with `-E` as a regular expression.
#[derive(Clone, Debug)]
pub struct NamePattern {
    typed: String,
    regex: Option<fancy_regex::Regex>,
}

impl NamePattern {
    pub fn new(typed: &str, is_regex: bool) -> Result<Self, String> {
        if !is_regex && typed.contains(['(', '|', '?']) {
            return Err(format!(
                "{} is not a name; leave out any parameters, use `*` for any text, or add -E for a regular expression",
                quote(typed)
            ));
        }
        if !is_regex && (typed.contains('#') || typed.contains("::")) {
            return Err(format!(
                "{} is not a name; put a space between the class and the method",
                quote(typed)
            ));
        }
        let compile = |text: &str| {
            fancy_regex::Regex::new(text)
                .map_err(|error| format!("{} is not a regular expression: {error}", quote(typed)))
        };
        // Compiled as typed first, so that an error's position is one that the user can find.
        let regex =
            is_regex.then(|| compile(typed).and_then(|_| compile(&format!("^(?:{typed})$")))).transpose()?;
        Ok(Self { typed: typed.into(), regex })
    }

    /// `name` has dots. A search that backtracks too far finds nothing.
    pub fn matches(&self, name: &str) -> bool {
        match &self.regex {
            Some(regex) => regex.is_match(name).unwrap_or(false),
            None => matches_wildcards(&self.typed, name),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.typed
    }

    /// The one name that it matches, with dots, if it has no wildcard.
    pub fn exact(&self) -> Option<String> {
        (self.regex.is_none() && !self.typed.contains('*')).then(|| self.typed.replace('/', "."))
    }
}

/// A class loader's identity hash, in hexadecimal. 0 is the boot loader.
pub fn parse_loader_hash(text: &str) -> Result<u32, String> {
    u32::from_str_radix(text.trim_start_matches("0x"), 16)
        .map_err(|_| "write the loader's hash as `sc -d` shows it, such as 3d4eac69".into())
}

#[cfg(test)]
mod tests {
    use super::NamePattern;

    #[test]
    fn patterns_match_whole_names() {
        let matches = |typed, is_regex, name| NamePattern::new(typed, is_regex).unwrap().matches(name);
        assert!(matches("a/b/C$D", false, "a.b.C$D") && matches("*Service", false, "a.OrderService"));
        assert!(!matches("a.C", false, "a.Cart"));
        assert!(matches("a.C|a.D", true, "a.D") && !matches("a.C|a.D", true, "a.Cart"));
    }

    #[test]
    fn a_mistake_names_its_fix() {
        assert!(NamePattern::new("add|remove", false).unwrap_err().contains("-E"));
        assert!(NamePattern::new("a)|(b", true).unwrap_err().contains("not a regular expression"));
    }
}
