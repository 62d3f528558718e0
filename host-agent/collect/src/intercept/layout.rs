//! Which of a hook's fixed slots carries which value of a call.

use sandweft_jvm::HookRef;
use sandweft_jvm::objects::{JavaValue, Object};
use sandweft_model::expression::Uses;
use sandweft_weaver::{Call, Method, Type, Value};

use super::{Point, carried};
use crate::hooks;
use crate::weaving::MethodPlan;

/// The references and primitives that each form of the hooks takes.
const NARROW: (usize, usize) = (4, 2);
const WIDE: (usize, usize) = (12, 8);

#[derive(Clone, Copy)]
enum Kind {
    Reference,
    Boolean,
    Char,
    Int,
    Long,
    Float,
    Double,
}

#[derive(Clone, Copy)]
pub struct Slot {
    kind: Kind,
    index: u16,
}

impl Slot {
    /// None for null, and for a primitive.
    #[inline(always)]
    pub fn object<'call>(self, references: &[HookRef<'call>]) -> Option<Object<'call>> {
        references.get(usize::from(self.index)).filter(|_| matches!(self.kind, Kind::Reference))?.object()
    }

    #[inline]
    pub fn read<'call>(self, references: &[HookRef<'call>], primitives: &[i64]) -> Option<JavaValue<'call>> {
        let bits = || primitives.get(usize::from(self.index)).copied();
        Some(match self.kind {
            Kind::Reference => references.get(usize::from(self.index))?.object().into(),
            Kind::Boolean => JavaValue::Bool(bits()? != 0),
            Kind::Char => JavaValue::Char(bits()? as u16),
            Kind::Int => JavaValue::Int(bits()? as i32),
            Kind::Long => JavaValue::Long(bits()?),
            Kind::Float => JavaValue::Float(f32::from_bits(bits()? as u32)),
            Kind::Double => JavaValue::Double(f64::from_bits(bits()? as u64)),
        })
    }
}

#[derive(Default)]
pub struct Layout {
    pub parameters: Vec<Option<Slot>>,
    pub target: Option<Slot>,
    pub returned: Option<Slot>,
    pub thrown: Option<Slot>,
    references: Vec<Value>,
    primitives: Vec<Value>,
}

impl Layout {
    pub fn of(method: &Method, uses: Uses) -> Self {
        let mut layout = Self::default();
        let object = Type::Reference(String::new());
        layout.target = layout.place(uses.target && !method.is_static(), Value::This, &object);
        layout.thrown = layout.place(uses.thrown, Value::Thrown, &object);
        layout.returned =
            method.return_type().and_then(|result| layout.place(uses.returned, Value::Returned, &result));
        for (position, parameter) in method.parameters().iter().enumerate() {
            let slot = layout.place(uses.parameter(position), Value::Parameter(position as u16), parameter);
            layout.parameters.push(slot);
        }
        layout
    }

    fn place(&mut self, is_wanted: bool, value: Value, of_type: &Type) -> Option<Slot> {
        let kind = match of_type {
            Type::Reference(_) => Kind::Reference,
            Type::Boolean => Kind::Boolean,
            Type::Char => Kind::Char,
            Type::Byte | Type::Short | Type::Int => Kind::Int,
            Type::Long => Kind::Long,
            Type::Float => Kind::Float,
            Type::Double => Kind::Double,
        };
        let slots = if matches!(kind, Kind::Reference) { &mut self.references } else { &mut self.primitives };
        is_wanted.then(|| {
            slots.push(value);
            Slot { kind, index: slots.len() as u16 - 1 }
        })
    }

    pub fn advise(&self, plan: &mut MethodPlan, site: i32) {
        let token = plan.new_token();
        let call = |hook, fixed: &[Value], point, hookful, token| {
            let arguments = [Value::Int(site)]
                .into_iter()
                .chain(fixed.iter().copied())
                .chain(self.values_at(point, hookful));
            Call { hook, arguments: arguments.collect(), token }
        };
        let hookfuls = self.references.len().div_ceil(WIDE.0).max(self.primitives.len().div_ceil(WIDE.1));
        let ahead = (1..hookfuls)
            .map(|hookful| (hookful, if hookful == 1 { carried::FIRST } else { carried::LATER }));
        for (hookful, mark) in ahead.clone() {
            plan.advice.enter.push(call(hooks::CARRY, &[Value::Int(mark)], Point::Entry, hookful, None));
        }
        plan.advice.enter.push(call(hooks::INTERCEPT, &[], Point::Entry, 0, Some(token)));
        for (point, calls) in
            [(Point::Return, &mut plan.advice.on_return), (Point::Throw, &mut plan.advice.on_throw)]
        {
            let exit = ahead.clone().chain([(0, point as i32)]).map(|(hookful, mark)| {
                call(hooks::INTERCEPTED, &[Value::Int(mark), Value::Token(token)], point, hookful, None)
            });
            // Exits run in the reverse order of entries, so that several interceptions nest.
            calls.splice(0..0, exit);
        }
    }

    fn values_at(&self, point: Point, hookful: usize) -> impl Iterator<Item = Value> {
        let is_narrow = self.references.len() <= NARROW.0 && self.primitives.len() <= NARROW.1;
        let (references, primitives) = if is_narrow { NARROW } else { WIDE };
        let exists = move |value: &Value| match value {
            Value::Returned => point == Point::Return,
            Value::Thrown => point == Point::Throw,
            _ => true,
        };
        let reference =
            move |index| self.references.get(index).copied().filter(exists).unwrap_or(Value::Null);
        let primitive =
            move |index| self.primitives.get(index).copied().filter(exists).unwrap_or(Value::Zero);
        let slots = |count| hookful * count..(hookful + 1) * count;
        slots(references).map(reference).chain(slots(primitives).map(primitive))
    }
}
