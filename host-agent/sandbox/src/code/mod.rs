//! From a `.wasm` file to machine code.

pub(crate) mod cache;
pub(crate) mod component;
pub(crate) mod engine;
pub(crate) mod manifest;
