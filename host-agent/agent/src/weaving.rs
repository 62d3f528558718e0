//! The JVM's one weaving, which profiling and diagnosis share and which outlives both.

use std::sync::{Arc, OnceLock};

use sandweft_collect::weaving::Weaving;
use sandweft_jvm::{ClassFile, Vm};

static WEAVING: OnceLock<Arc<Weaving>> = OnceLock::new();

pub fn shared(vm: Vm) -> Arc<Weaving> {
    WEAVING.get_or_init(|| Arc::new(Weaving::new(vm))).clone()
}

pub fn weave(class: &ClassFile) -> Option<Vec<u8>> {
    WEAVING.get()?.weave(class)
}
