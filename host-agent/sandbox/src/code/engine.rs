//! The one engine configuration, and machine code that was made with it.

#![allow(unsafe_code)]

use anyhow::Result;
use wasmtime::component::Component;
use wasmtime::{Config, Engine};

use super::component::World;

/// Wasmtime counts this down from the stack pointer at entry, and never looks at the thread's bounds.
pub(crate) const WASM_STACK_BYTES: usize = 1 << 20;

pub(crate) fn new_engine() -> Result<Engine> {
    let libc = if cfg!(target_env = "musl") { "musl" } else { "gnu" };
    let mut config = Config::new();
    // Naming a target turns off the detection of CPU features, so the code runs on any machine.
    config.target(&format!("{}-unknown-linux-{libc}", std::env::consts::ARCH))?;
    config
        // Faults are HotSpot's normal control flow; a second handler can deadlock it.
        .signals_based_traps(false)
        .memory_reservation(0)
        // With any guard, memories are mapped. Taken from malloc, they fragment the JVM's heap at each reload.
        .memory_guard_size(4096)
        .memory_reservation_for_growth(8 << 20)
        .memory_init_cow(false)
        // Registering frames with libgcc puts a lock on every C++ exception in the process.
        .native_unwind_info(false)
        .generate_address_map(false)
        .max_wasm_stack(WASM_STACK_BYTES)
        .epoch_interruption(true);
    Ok(Engine::new(&config)?)
}

/// Compiles a component for [`Bundled::new`].
pub fn precompile(component: &[u8]) -> Result<Vec<u8>> {
    Ok(new_engine()?.precompile_component(component)?)
}

/// A plugin that is embedded in the program.
#[derive(Debug)]
pub struct Bundled {
    pub name: &'static str,
    pub world: World,
    /// The JSON of its manifest, kept apart so that reading it touches no code.
    pub manifest: &'static str,
    /// The JSON of a probe's declaration. Empty for any other plugin.
    pub declaration: &'static str,
    code: &'static [u8],
}

impl Bundled {
    /// # Safety
    /// `code` will be run as it is: it must be the output of [`precompile`].
    pub const unsafe fn new(
        name: &'static str,
        world: World,
        manifest: &'static str,
        declaration: &'static str,
        code: &'static [u8],
    ) -> Self {
        Self { name, world, manifest, declaration, code }
    }

    pub(crate) fn load(&self, engine: &Engine) -> Result<Component> {
        // SAFETY: the caller of `new` vouched for the bytes.
        Ok(unsafe { Component::deserialize(engine, self.code) }?)
    }
}
