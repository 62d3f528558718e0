//! The weaver, judged by real JVMs: their verifier, their compilers, and hooks that print what they get.

mod assembler;
mod compiled;
mod generated;
mod handmade;
mod jdk;
mod limits;
mod reading;
mod recording;
