//! What can go wrong in a call to the JVM.

use jvmti_bindings::sys::jvmti::jvmtiError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{function} failed with {}", jvmti_bindings::sys::jvmti::error_name(*code))]
    Jvmti { function: &'static str, code: jvmtiError },
    #[error(transparent)]
    Jni(#[from] jni::errors::Error),
    #[error("the JVM has no {0}")]
    Missing(String),
    #[error("the object or an argument is of another type than the member needs")]
    Mismatch,
}
