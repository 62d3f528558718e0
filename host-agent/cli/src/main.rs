//! The sandweft command.

fn main() {}
