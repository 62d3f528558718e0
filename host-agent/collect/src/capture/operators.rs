//! Truth, comparison and arithmetic. Numbers compare as numbers whatever their types.

use std::cmp::Ordering;

use sandweft_model::expression::{Arithmetic, Comparison};

use super::reader::{MAX_TEXT_UNITS, Reader};
use super::value::Outcome;
use super::{Failure, Value};

impl<'call> Reader<'_, 'call> {
    #[inline]
    pub fn is_true(self, value: Value<'call>) -> Result<bool, Failure> {
        Ok(match self.unboxed(value)? {
            Value::Bool(flag) => flag,
            Value::Null => false,
            Value::Text(text) => !text.is_empty(),
            other => other.number() != Some(0.0),
        })
    }

    #[inline]
    pub fn compare(
        self,
        left: Value<'call>,
        comparison: Comparison,
        right: Value<'call>,
    ) -> Result<bool, Failure> {
        let test = match comparison {
            Comparison::Equal => return self.equal(left, right),
            Comparison::NotEqual => return self.equal(left, right).map(|equal| !equal),
            Comparison::Less => Ordering::is_lt,
            Comparison::AtMost => Ordering::is_le,
            Comparison::Greater => Ordering::is_gt,
            Comparison::AtLeast => Ordering::is_ge,
        };
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        if matches!(left, Value::Object(_)) || matches!(right, Value::Object(_)) {
            return Err(Failure::new("only numbers and text have an order; pick a field of the object"));
        }
        Ok(order(&left, &right).is_some_and(test))
    }

    #[inline]
    pub fn equal(self, left: Value<'call>, right: Value<'call>) -> Result<bool, Failure> {
        if let (Value::Null, other) | (other, Value::Null) = (&left, &right) {
            return Ok(matches!(other, Value::Null));
        }
        match (self.operand(left)?, self.operand(right)?) {
            (Value::Object(left), Value::Object(right)) => Ok(self.objects.is_same(left, right)
                || self.typed(left, |typed| {
                    let may_ask = self.access.may_call(typed.class(), "equals");
                    Ok(may_ask
                        && self.is_true(self.call_named(typed, "equals", &[Value::Object(right)])?)?)
                })?),
            (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
            (left, right) => Ok(order(&left, &right) == Some(Ordering::Equal)),
        }
    }

    pub fn calculate(
        self,
        left: Value<'call>,
        arithmetic: Arithmetic,
        right: Value<'call>,
    ) -> Outcome<'call> {
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        if arithmetic == Arithmetic::Add
            && (matches!(left, Value::Text(_)) || matches!(right, Value::Text(_)))
        {
            let joined = self.converted_to_text(left)? + &self.converted_to_text(right)?;
            let too_long = || Failure::new(format_args!("text may have at most {MAX_TEXT_UNITS} bytes"));
            return (joined.len() <= MAX_TEXT_UNITS).then_some(Value::Text(joined)).ok_or_else(too_long);
        }
        if let (Some(a), Some(b)) = (left.integer(), right.integer()) {
            let result = match arithmetic {
                Arithmetic::Add => a.wrapping_add(b),
                Arithmetic::Subtract => a.wrapping_sub(b),
                Arithmetic::Multiply => a.wrapping_mul(b),
                _ if b == 0 => return Err(Failure::new("division by zero")),
                Arithmetic::Divide => a.wrapping_div(b),
                Arithmetic::Remainder => a.wrapping_rem(b),
            };
            let is_long = matches!(left, Value::Long(_)) || matches!(right, Value::Long(_));
            return Ok(i32::try_from(result)
                .ok()
                .filter(|_| !is_long)
                .map_or(Value::Long(result), Value::Int));
        }
        match (left.number(), right.number()) {
            (Some(a), Some(b)) => Ok(Value::Float(match arithmetic {
                Arithmetic::Add => a + b,
                Arithmetic::Subtract => a - b,
                Arithmetic::Multiply => a * b,
                Arithmetic::Divide => a / b,
                Arithmetic::Remainder => a % b,
            })),
            _ if matches!(left, Value::Null) || matches!(right, Value::Null) => Ok(Value::Null),
            _ => Err(Failure::new("arithmetic needs numbers")),
        }
    }

    /// A plain value if the object has one; a `BigDecimal` or an `AtomicLong` is a number here.
    #[inline]
    fn operand(self, value: Value<'call>) -> Outcome<'call> {
        let Value::Object(object) = value else { return Ok(value) };
        let simplified = self.simplified(value)?;
        if let Value::Text(text) = &simplified
            && let Some(number) = parsed(text)
            && self.typed(object, |typed| Ok(typed.class().is_a("java.lang.Number")))?
        {
            return Ok(number);
        }
        Ok(simplified)
    }
}

fn parsed<'call>(text: &str) -> Option<Value<'call>> {
    text.parse().map(Value::Long).or_else(|_| text.parse().map(Value::Float)).ok()
}

#[inline]
fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        (Value::Char(unit), Value::Text(text)) => Some([*unit].into_iter().cmp(text.encode_utf16())),
        (_, Value::Text(text)) => order(left, &parsed(text)?),
        (Value::Text(_), _) => order(right, left).map(Ordering::reverse),
        _ => match (left.integer(), right.integer()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => left.number()?.partial_cmp(&right.number()?),
        },
    }
}
