//! The end-to-end tests that only `make test-all` runs: real input and real servers.

mod containers;
mod real_input;
mod servers;
