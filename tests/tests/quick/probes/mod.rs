//! Probes, inside a JVM.

mod bundled;
mod checklist;
mod hazards;
mod loading;
mod tenants;
