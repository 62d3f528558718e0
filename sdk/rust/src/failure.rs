//! The one error type of reporters.

use std::{fmt, io};

/// The result of a reporter's method.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a call failed, and whether the host should make it again.
///
/// `?` turns an I/O error into one that is retried, unless a grant is missing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The cause, for the operator.
    pub message: String,
    /// Whether the same call may succeed later.
    pub retry: bool,
    /// How many records of the batch were delivered all the same. With `retry`, they are the first ones.
    pub delivered: u32,
}

impl Failure {
    /// A fault that may pass, such as a server that is down. The batch is kept and offered again.
    pub fn retry(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), retry: true, delivered: 0 }
    }

    /// A fault that will not pass. The batch is counted as dropped; from `open`, the reporter is disabled.
    pub fn permanent(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), retry: false, delivered: 0 }
    }

    /// Says that some records got through first.
    #[must_use]
    pub fn after(self, delivered: u32) -> Self {
        Self { delivered, ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidInput => Self::permanent(error),
            _ => Self::retry(error),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::permanent(format_args!("unexpected JSON: {error}"))
    }
}

impl From<crate::options::Error> for Failure {
    fn from(error: crate::options::Error) -> Self {
        Self::permanent(error)
    }
}
