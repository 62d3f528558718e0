//! The bundled probes on real servers and libraries.

mod libraries;
mod shop;
