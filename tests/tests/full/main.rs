//! The end-to-end tests that only `make test-all` runs: real input and real servers.

mod console;
mod containers;
mod diagnosis;
mod hot_methods;
mod jar;
mod other_languages;
mod package;
mod page;
mod probes;
mod profiles;
mod real_input;
mod remote_limits;
mod report_from_kafka;
mod servers;
mod spark;
mod wasi;
