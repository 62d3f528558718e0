//! Rules that name methods: `shop.Cart.total`, `shop.db.*`, `shop.*Service.get*`.

use std::fmt;
use std::str::FromStr;

/// `<class>.<method>`, split at the last dot.
///
/// A class part without `*` is a prefix of the class's name. With `*`, which stands for any text, dots
/// included, it must match the whole name. The method part always matches the whole name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodPattern {
    typed: String,
    /// The position of the dot between the parts.
    dot: usize,
    class_has_wildcard: bool,
}

impl MethodPattern {
    /// `name` may be written with dots or with slashes.
    pub fn matches_class(&self, name: &str) -> bool {
        let (pattern, name) = (&self.typed.as_bytes()[..self.dot], name.as_bytes());
        if self.class_has_wildcard {
            matches_whole(pattern, name)
        } else {
            name.len() >= pattern.len() && pattern.iter().zip(name).all(|(a, b)| same_byte(*a, *b))
        }
    }

    /// A wildcard never matches `<init>` or `<clinit>`: they have to be named.
    pub fn matches_method(&self, name: &str) -> bool {
        match self.exact_method() {
            Some(exact) => exact == name,
            None => !name.starts_with('<') && matches_whole(self.method_part().as_bytes(), name.as_bytes()),
        }
    }

    /// The method's name, if the rule has no wildcard there.
    pub fn exact_method(&self) -> Option<&str> {
        Some(self.method_part()).filter(|method| !method.contains('*'))
    }

    fn method_part(&self) -> &str {
        &self.typed[self.dot + 1..]
    }
}

/// Whether the whole of `name` matches `pattern`, in which `*` is any text. Dots and slashes are alike.
pub fn matches_wildcards(pattern: &str, name: &str) -> bool {
    matches_whole(pattern.as_bytes(), name.as_bytes())
}

fn same_byte(left: u8, right: u8) -> bool {
    left == right || matches!((left, right), (b'.', b'/') | (b'/', b'.'))
}

fn matches_whole(pattern: &[u8], name: &[u8]) -> bool {
    let (mut in_pattern, mut in_name) = (0, 0);
    // On a mismatch only the latest `*` needs to take one more byte, so matching is never exponential.
    let mut retry = None;
    while in_name < name.len() {
        match (pattern.get(in_pattern), retry) {
            (Some(b'*'), _) if in_pattern + 1 == pattern.len() => return true,
            (Some(b'*'), _) => {
                in_pattern += 1;
                retry = Some((in_pattern, in_name));
            }
            (Some(&byte), _) if same_byte(byte, name[in_name]) => {
                in_pattern += 1;
                in_name += 1;
            }
            (_, Some((after_star, taken))) => {
                (in_pattern, in_name) = (after_star, taken + 1);
                retry = Some((in_pattern, in_name));
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|&byte| byte == b'*')
}

impl FromStr for MethodPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SHAPE: &str = "write `<class>.<method>`, such as `shop.Cart.total` or `shop.Cart.*`";
        if text.contains(['(', ')']) {
            return Err("leave out the parentheses and parameters; a rule covers every overload".into());
        }
        if text.contains([';', '[', '#', ':', '|', '?', '\\', '"', '\'']) {
            return Err(format!("{SHAPE}; `*` is the only wildcard, and commas separate rules"));
        }
        match text.rsplit_once('.') {
            Some((class, _)) if class.contains(char::is_whitespace) => {
                Err("a class name has no spaces; separate rules with commas".into())
            }
            Some((class, method)) if !class.is_empty() && !method.is_empty() => {
                Ok(Self { typed: text.into(), dot: class.len(), class_has_wildcard: class.contains('*') })
            }
            _ => Err(SHAPE.into()),
        }
    }
}

impl fmt::Display for MethodPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

/// `<class>.<method>.<index>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArgumentRule {
    pub method: MethodPattern,
    /// 1 is the first parameter. 0 counts calls and captures nothing.
    pub index: u16,
}

impl FromStr for ArgumentRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SHAPE: &str = "write `<class>.<method>.<index>`, such as `shop.Cart.add.1` for the first \
                             parameter; the index is 0 to 255";
        let (method, index) =
            text.rsplit_once('.').filter(|(method, _)| method.contains('.')).ok_or(SHAPE)?;
        // The JVM allows a method 255 parameters.
        let index = index.parse::<u8>().map_err(|_| SHAPE)?;
        Ok(Self { method: method.parse()?, index: index.into() })
    }
}

impl fmt::Display for ArgumentRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.method, self.index)
    }
}
