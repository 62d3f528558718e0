//! Probes, inside a JVM.

mod bundled;
mod checklist;
mod loading;
mod tenants;
