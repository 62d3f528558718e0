//! The method that is being woven, decoded.

use crate::error::Budget;
use crate::read::code::Code;
use crate::read::descriptor::{self, FieldType};
use crate::read::frames::{Frames, Item, slot_count};
use crate::read::instruction::Instruction;
use crate::read::pool::Pool;
use crate::{Class, Malformed, Method, Skip};

/// Classes of this version may have frames. If theirs are wrong or missing, the JVM does without.
pub const FRAMES_OPTIONAL: u16 = 50;

/// A method takes at most this many slots of arguments (JVMS 4.3.3).
pub const MAX_ARGUMENT_SLOTS: usize = 255;

pub struct Original<'a> {
    pub pool: &'a Pool<'a>,
    pub major_version: u16,
    pub is_static: bool,
    /// True for every constructor but `Object`'s.
    pub must_call_super: bool,
    pub parameters: Vec<FieldType<'a>>,
    pub result: Option<FieldType<'a>>,
    /// The locals at entry: the receiver, if any, and the parameters.
    pub arguments: Vec<Item>,
    pub code: Code<'a>,
    pub instructions: Vec<Instruction<'a>>,
    pub frames: Frames,
}

/// The emptied lists of the last method, whose room the next one uses.
#[derive(Default)]
pub struct Spare<'a> {
    parameters: Vec<FieldType<'a>>,
    arguments: Vec<Item>,
    instructions: Vec<Instruction<'a>>,
}

impl<'a> Original<'a> {
    pub fn into_spare(self) -> Spare<'a> {
        let Self { mut parameters, mut arguments, mut instructions, .. } = self;
        parameters.clear();
        arguments.clear();
        instructions.clear();
        Spare { parameters, arguments, instructions }
    }

    pub fn decode(
        class: &'a Class<'a>,
        method: &Method<'a>,
        code: &'a [u8],
        Spare { mut parameters, mut arguments, mut instructions }: Spare<'a>,
        budget: &mut Budget,
    ) -> Result<Self, Skip> {
        let (pool, major_version) = (&*class.pool, class.major_version());
        let code = Code::parse(code)?;
        let result = descriptor::walk(method.descriptor, |parameter| parameters.push(parameter))?;

        let is_static = method.is_static();
        let must_call_super = method.is_constructor() && !is_static && class.super_name().is_some();
        let receiver = if must_call_super { Item::UninitializedThis } else { Item::Object(class.this_class) };
        let declared =
            parameters.iter().enumerate().map(|(n, it)| Item::of(it.kind(), Item::Parameter(n as u8)));
        arguments.extend((!is_static).then_some(receiver));
        arguments.extend(declared);
        if slot_count(&arguments) > code.max_locals.min(MAX_ARGUMENT_SLOTS) {
            return Err(Malformed("a method has more parameters than it has room for").into());
        }

        let table = code.attributes.named(pool, b"StackMapTable").next();
        let table = table.filter(|_| major_version >= FRAMES_OPTIONAL);
        let frames = match table.map(|table| Frames::parse(table.body, &arguments, budget)) {
            None => Frames::default(),
            Some(Err(Skip::Malformed(_))) if major_version == FRAMES_OPTIONAL => Frames::default(),
            Some(frames) => frames?,
        };
        code.decode_into(&mut instructions)?;
        Ok(Self {
            pool,
            major_version,
            is_static,
            must_call_super,
            parameters,
            result,
            arguments,
            code,
            instructions,
            frames,
        })
    }
}
