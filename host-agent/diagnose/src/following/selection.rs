//! The methods that a command names.

use anyhow::{Error, Result};
use sandweft_model::control::calls::{Following, Methods};
use sandweft_model::control::names::NamePattern;

pub struct Selection {
    pub class: NamePattern,
    pub method: NamePattern,
    excluded: Option<NamePattern>,
    pub loader_hash: Option<u32>,
    pub max_classes: usize,
    /// The levels of calls below a selected method that are timed. Methods are woven down to the last but one.
    pub depth: u8,
}

impl Selection {
    pub fn new(methods: &Methods, loader_hash: Option<u32>, following: &Following) -> Result<Self> {
        let pattern = |typed: &str| NamePattern::new(typed, following.regex).map_err(Error::msg);
        Ok(Self {
            class: pattern(&methods.class)?,
            method: pattern(&methods.method)?,
            excluded: following.exclude_class_pattern.as_deref().map(pattern).transpose()?,
            loader_hash,
            max_classes: following.max_match,
            depth: 0,
        })
    }

    pub fn with_depth(self, depth: u8) -> Self {
        Self { depth, ..self }
    }

    pub fn excludes(&self, class_name: &str) -> bool {
        self.excluded.as_ref().is_some_and(|excluded| excluded.matches(class_name))
    }

    pub fn admits_loader(&self, hash: u32) -> bool {
        self.loader_hash.is_none_or(|wanted| wanted == hash)
    }

    /// Constructors have to be named, and static initialisers never match.
    pub fn matches_method(&self, name: &str) -> bool {
        let may_match = !name.starts_with('<') || name == "<init>" && self.method.as_str().contains(name);
        may_match && self.method.matches(name)
    }
}

/// Whether a class, with dots or slashes, is in one of the JDK's own packages. Arrays count as its.
pub fn is_jdk(class_name: &str) -> bool {
    let top_package = class_name.split(['.', '/']).next();
    class_name.starts_with('[') || matches!(top_package, Some("java" | "jdk" | "sun"))
}
