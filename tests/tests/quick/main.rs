//! The end-to-end tests of `make test`. `make test-all` runs them again on the other JDKs.

mod loading;
