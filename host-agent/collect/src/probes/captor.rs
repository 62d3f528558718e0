//! Copies the value of one expression into an event.

use std::sync::Arc;

use sandweft_jvm::objects::{Identities, Object};
use sandweft_model::expression::{Expression, Node};
use sandweft_model::probe::wire::Captured;
use sandweft_pipeline::probes::{Encoding, Values};

use crate::capture::{Access, Failure, Program, Scope, Value};
use crate::intercept::{Call, Operand};

/// Captured text is cut to this many UTF-16 units.
const MAX_TEXT_UNITS: usize = 8192;

/// The commonest captures need no evaluation, if their operand turns out to be an object.
#[derive(Clone, Copy)]
enum Shortcut {
    String(Operand),
    Identity(Operand),
    LastIdentity(Operand),
}

pub struct Captor {
    shortcut: Option<Shortcut>,
    pub program: Program,
}

impl Captor {
    pub fn new(expression: &Expression, access: &Arc<Access>) -> Self {
        let shortcut = match expression.root() {
            Node::Identity(object, _) => Operand::of(object).map(Shortcut::Identity),
            Node::LastIdentity(object) => Operand::of(object).map(Shortcut::LastIdentity),
            node => Operand::of(node).map(Shortcut::String),
        };
        Self { shortcut, program: Program::new(expression.clone(), access.clone()) }
    }

    /// Adds one value, or fails and adds none.
    #[inline(always)]
    pub fn copy(&self, call: &Call, identities: &Identities, values: &mut Values) -> Result<(), Failure> {
        match self.shortcut {
            Some(Shortcut::String(operand))
                if let Some(object) = call.object(operand)
                    && copy_string(call, object, values) => {}
            Some(Shortcut::Identity(operand)) if let Some(object) = call.object(operand) => {
                match identities.of(call.objects, object).ok_or_else(Failure::too_many_identities)? {
                    (id, false) => values.push(Captured::Object { id, name: None }),
                    (id, true) => self.copy_first_sight(call, id, values),
                }
            }
            Some(Shortcut::LastIdentity(operand)) if let Some(object) = call.object(operand) => {
                match identities.end(call.objects, object) {
                    Some(id) => values.push(Captured::Object { id, name: None }),
                    None => values.push(Captured::Null),
                }
            }
            _ => return self.evaluate(call, identities, values),
        }
        Ok(())
    }

    #[inline(never)]
    fn copy_first_sight(&self, call: &Call, id: u64, values: &mut Values) {
        let name = self.program.name_at_first_sight(call.objects, &call.scope());
        values.push(Captured::Object { id, name: name.as_deref().map(cut) });
    }

    #[inline(never)]
    fn evaluate(&self, call: &Call, identities: &Identities, values: &mut Values) -> Result<(), Failure> {
        let scope = Scope { identities: Some(identities), ..call.scope() };
        let value = match self.program.evaluate(call.objects, &scope)? {
            Value::Object(object) if copy_string(call, object, values) => return Ok(()),
            object @ Value::Object(_) => self.program.simplify(call.objects, object)?,
            plain => plain,
        };
        match &value {
            Value::Null => values.push(Captured::Null),
            Value::Bool(flag) => values.push(Captured::Bool(*flag)),
            Value::Int(int) => values.push(Captured::Int((*int).into())),
            Value::Long(long) => values.push(Captured::Int(*long)),
            Value::Float(float) => values.push(Captured::Float(*float)),
            Value::Char(unit) => values.push(Captured::Text(&String::from_utf16_lossy(&[*unit]))),
            Value::Text(text) => values.push(Captured::Text(cut(text))),
            Value::Identity { id, name } => {
                values.push(Captured::Object { id: *id, name: name.as_deref().map(cut) })
            }
            Value::Object(_) | Value::List(_) | Value::Map(_) => {
                return Err(Failure::new(
                    "an object or a list cannot be captured; name a field of it, or its id(...)",
                ));
            }
        }
        Ok(())
    }
}

/// False if the object is not a string.
#[inline(always)]
fn copy_string<'call>(call: &Call<'_, 'call>, object: Object<'call>, values: &mut Values) -> bool {
    let Some(string) = call.objects.string(object, MAX_TEXT_UNITS) else { return false };
    let encoding = if string.is_latin1 { Encoding::Latin1 } else { Encoding::Utf16 };
    string.copy_to(values.room_for_text(encoding, string.bytes()));
    true
}

pub fn cut(text: &str) -> &str {
    if text.len() <= MAX_TEXT_UNITS {
        return text;
    }
    text.char_indices().nth(MAX_TEXT_UNITS).map_or(text, |(end, _)| &text[..end])
}
