//! The end-to-end tests that only `make test-all` runs: real input and real servers.

mod containers;
mod other_languages;
mod hot_methods;
mod real_input;
mod servers;
mod wasi;
