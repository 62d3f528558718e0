//! Which fields an expression may read, and which methods it may call.

use std::sync::Arc;

use sandweft_jvm::objects::{ClassInfo, Field};
use sandweft_model::interception::Reach;

use super::jdk;

#[derive(Debug)]
pub enum Access {
    /// Typed by the operator, who asks for each call by its name.
    Operator,
    Probe(Reach),
}

impl Access {
    pub fn operator() -> Arc<Self> {
        Arc::new(Self::Operator)
    }

    pub(super) fn is_operator(&self) -> bool {
        matches!(self, Self::Operator)
    }

    pub(super) fn is_tenant(&self) -> bool {
        matches!(self, Self::Probe(Reach { classes: Some(_), .. }))
    }

    pub(super) fn may_read(&self, field: &Field) -> bool {
        match self {
            Self::Probe(reach) if self.is_tenant() => {
                let holder = field.holder();
                let is_own = reach.covers(&holder.name) && !jdk::leads_everywhere(holder);
                !field.is_static() && (is_own || jdk::is_value_field(field))
            }
            _ => true,
        }
    }

    pub(super) fn may_call(&self, receiver: &ClassInfo, method: &str) -> bool {
        match self {
            Self::Operator => true,
            Self::Probe(reach) => {
                jdk::is_harmless_call(receiver, method)
                    || reach.receivers(method).any(|granted| receiver.is_a(granted))
            }
        }
    }
}
