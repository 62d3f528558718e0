//! The capture language: what a probe reads from a call, and what `watch` shows and tests.
//!
//! It is the part of OGNL that people type into Arthas, less assignment to the application's state.

mod lexer;
mod parser;
#[cfg(test)]
mod tests;
mod tree;
mod uses;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub use self::tree::{Arithmetic, Comparison, Literal, Member, Node, Variable};
pub use self::uses::Uses;

pub const MAX_BYTES: usize = 4096;
/// Expressions are evaluated by recursion on application threads, whose stacks may be nearly full.
pub const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Expression {
    text: String,
    root: Arc<Node>,
    members: usize,
}

impl Expression {
    /// Parses an expression whose bare names are properties of a given value, `#this`.
    pub fn about_a_value(text: &str) -> Result<Self, SyntaxError> {
        parser::parse(text, true)
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    /// Every [`Member::number`] in it is below this.
    pub fn member_count(&self) -> usize {
        self.members
    }

    pub fn uses(&self) -> Uses {
        Uses::of(&self.root)
    }
}

impl FromStr for Expression {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        parser::parse(text, false)
    }
}

impl TryFrom<String> for Expression {
    type Error = SyntaxError;

    fn try_from(text: String) -> Result<Self, SyntaxError> {
        text.parse()
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.text
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Displays as the message, then the expression with a caret under the fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    /// In characters, from 1.
    pub column: usize,
    text: String,
}

impl SyntaxError {
    fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let shown = text.chars().take(MAX_BYTES).map(|c| if c.is_control() { ' ' } else { c });
        Self { message: message.into(), column: text[..offset].chars().count() + 1, text: shown.collect() }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, column, text } = self;
        write!(f, "column {column}: {message}\n  {text}\n  {:>column$}", "^")
    }
}

impl std::error::Error for SyntaxError {}
