//! Rewriting methods, and putting their class back together.

mod body;
mod calls;
mod constants;
mod flow;
mod locals;
mod original;
mod stack_map;
mod tables;

use std::ops::Range;

use self::body::Body;
use self::constants::Constants;
use self::locals::Locals;
use self::original::{Original, Spare};
use self::stack_map::StackMap;
use crate::bytes::Put;
use crate::error::{Budget, count};
use crate::read::attribute::Attribute;
use crate::{Advice, Class, Method, Skip};

/// The magic number and the version, which precede the constant pool.
const PREAMBLE: usize = 8;

/// Collects woven methods of one class.
pub struct Weaver<'a> {
    class: &'a Class<'a>,
    constants: Constants<'a>,
    spare: Spare<'a>,
    body: Body,
    stack_map: StackMap,
    /// The new `Code` attributes, end to end.
    woven: Vec<u8>,
    /// One for each method of the class, once any is woven.
    replacements: Vec<Option<Replacement>>,
}

#[derive(Clone)]
struct Replacement {
    in_class: Range<usize>,
    in_woven: Range<usize>,
}

impl<'a> Weaver<'a> {
    pub(crate) fn new(class: &'a Class<'a>) -> Self {
        Self {
            class,
            constants: Constants::after(class.pool.count()),
            spare: Spare::default(),
            body: Body::default(),
            stack_map: StackMap::default(),
            woven: Vec::new(),
            replacements: Vec::new(),
        }
    }

    /// Adds `advice` to one of this class's methods, at most once. An error leaves no trace in the class.
    pub fn weave(&mut self, method: &Method, advice: &Advice) -> Result<(), Skip> {
        let index = usize::from(method.index);
        let own = self.class.methods().get(index).filter(|own| std::ptr::addr_eq(*own, method));
        let method = own.ok_or(Skip::BadAdvice("the method belongs to another class"))?;
        let attribute = method.code_attribute().ok_or(Skip::NoCode)?;
        self.replacements.resize(self.class.methods().len(), None);
        if self.replacements[index].is_some() {
            return Err(Skip::AlreadyWoven);
        }

        let (start, mark) = (self.woven.len(), self.constants.mark());
        if let Err(skip) = self.write_code(method, attribute, advice) {
            self.woven.truncate(start);
            self.constants.roll_back(mark);
            return Err(skip);
        }
        let body = attribute.body.as_ptr().addr() - self.class.bytes.as_ptr().addr();
        self.replacements[index] = Some(Replacement {
            in_class: body - Attribute::HEADER..body + attribute.body.len(),
            in_woven: start..self.woven.len(),
        });
        Ok(())
    }

    fn write_code(
        &mut self,
        method: &'a Method<'a>,
        code: Attribute<'a>,
        advice: &Advice,
    ) -> Result<(), Skip> {
        let budget = &mut Budget::new();
        let Self { constants, spare, body, stack_map, woven, .. } = self;
        let original = Original::decode(self.class, method, code.body, std::mem::take(spare), budget)?;
        let locals = Locals::plan(&original, advice)?;
        body.build(&original, &locals, advice, constants, budget)?;

        if woven.is_empty() {
            woven.reserve(self.class.bytes.len());
        }
        woven.put_attribute(code.name_index, |out| {
            out.put_u16(count(body.max_stack, "stack slots")?);
            out.put_u16(count(body.max_locals, "local variables")?);
            out.extend_from_slice(&(body.bytecode.len() as u32).to_be_bytes());
            out.extend_from_slice(&body.bytecode);
            let handler_rows = tables::write_exceptions(out, &original, body)?;

            let count_at = out.len();
            out.put_u16(0);
            let attributes = usize::from(stack_map.write(out, &original, &locals, body, constants, budget)?)
                + tables::write_attributes(out, &original, body, &handler_rows)?;
            out.patch(count_at, &count(attributes, "attributes")?.to_be_bytes());
            Ok::<(), Skip>(())
        })?;
        *spare = original.into_spare();
        Ok(())
    }

    /// The new class file, or `None` if no method was woven.
    pub fn finish(self) -> Option<Vec<u8>> {
        if self.woven.is_empty() {
            return None;
        }
        let Class { bytes, pool, .. } = self.class;
        let mut out = Vec::with_capacity(bytes.len() + self.constants.entries().len() + self.woven.len());
        out.extend_from_slice(&bytes[..PREAMBLE]);
        out.put_u16(self.constants.count());
        out.extend_from_slice(pool.entries());
        let mut copied = out.len();
        out.extend_from_slice(self.constants.entries());
        for Replacement { in_class, in_woven } in self.replacements.into_iter().flatten() {
            out.extend_from_slice(&bytes[copied..in_class.start]);
            out.extend_from_slice(&self.woven[in_woven]);
            copied = in_class.end;
        }
        out.extend_from_slice(&bytes[copied..]);
        Some(out)
    }
}
