//! Takes secrets out of command lines and messages. When in doubt it hides too much rather than too little.

mod arguments;
mod names;
mod text;

pub use self::arguments::redact_arguments;
pub use self::names::is_secret_key;
pub use self::text::redact_argument;

/// What stands in for a secret.
pub const MASK: &str = "***";
