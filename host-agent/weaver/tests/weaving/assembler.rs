//! Writes class files in shapes that `javac` does not.

use std::collections::HashMap;

use crate::jdk::Classes;

pub mod op {
    pub const NOP: u8 = 0;
    pub const ACONST_NULL: u8 = 1;
    pub const ICONST_0: u8 = 3;
    pub const ICONST_1: u8 = 4;
    pub const LCONST_1: u8 = 10;
    pub const BIPUSH: u8 = 16;
    pub const LDC_W: u8 = 19;
    pub const ILOAD: u8 = 21;
    pub const LLOAD: u8 = 22;
    pub const ALOAD: u8 = 25;
    pub const ILOAD_0: u8 = 26;
    pub const ILOAD_1: u8 = 27;
    pub const ALOAD_0: u8 = 42;
    pub const ALOAD_2: u8 = 44;
    pub const ISTORE: u8 = 54;
    pub const LSTORE: u8 = 55;
    pub const ASTORE: u8 = 58;
    pub const POP: u8 = 87;
    pub const DUP: u8 = 89;
    pub const DUP_X1: u8 = 90;
    pub const SWAP: u8 = 95;
    pub const LADD: u8 = 97;
    pub const IDIV: u8 = 108;
    pub const IINC: u8 = 132;
    pub const I2L: u8 = 133;
    pub const IFEQ: u8 = 153;
    pub const IFLE: u8 = 158;
    pub const GOTO: u8 = 167;
    pub const JSR: u8 = 168;
    pub const RET: u8 = 169;
    pub const TABLESWITCH: u8 = 170;
    pub const LOOKUPSWITCH: u8 = 171;
    pub const IRETURN: u8 = 172;
    pub const LRETURN: u8 = 173;
    pub const RETURN: u8 = 177;
    pub const INVOKESPECIAL: u8 = 183;
    pub const INVOKESTATIC: u8 = 184;
    pub const NEW: u8 = 187;
    pub const ATHROW: u8 = 191;
    pub const MONITORENTER: u8 = 194;
    pub const WIDE: u8 = 196;
    pub const GOTO_W: u8 = 200;
}

pub const PUBLIC: u16 = 0x1;
pub const PUBLIC_STATIC: u16 = 0x9;
pub const OBJECT: &str = "java/lang/Object";
pub const THROWABLE: Slot = Slot::Class("java/lang/Throwable");

pub type Label = u32;

/// A verification type.
#[derive(Clone, Copy)]
pub enum Slot {
    Top,
    Int,
    Long,
    UninitializedThis,
    Class(&'static str),
    New(Label),
}

fn be(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

pub struct ClassFile {
    name: String,
    version: u16,
    /// Whether methods get their `StackMapTable`.
    pub has_frames: bool,
    pub attributes: Vec<Vec<u8>>,
    constants: Vec<Vec<u8>>,
    known: HashMap<Vec<u8>, u16>,
    methods: Vec<Vec<u8>>,
}

impl ClassFile {
    pub fn new(name: &str, version: u16) -> Self {
        Self {
            name: name.into(),
            version,
            has_frames: version >= 50,
            attributes: Vec::new(),
            constants: Vec::new(),
            known: HashMap::new(),
            methods: Vec::new(),
        }
    }

    pub fn intern(&mut self, entry: Vec<u8>) -> u16 {
        *self.known.entry(entry).or_insert_with_key(|entry| {
            self.constants.push(entry.clone());
            self.constants.len() as u16
        })
    }

    pub fn constant(&mut self, tag: u8, operands: &[u16]) -> u16 {
        self.intern([vec![tag], be(operands)].concat())
    }

    pub fn utf8(&mut self, text: impl AsRef<[u8]>) -> u16 {
        let text = text.as_ref();
        self.intern([&[1], &*be(&[text.len() as u16]), text].concat())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &[name])
    }

    pub fn name_and_type(&mut self, name: &str, descriptor: &str) -> u16 {
        let operands = [self.utf8(name), self.utf8(descriptor)];
        self.constant(12, &operands)
    }

    pub fn method_ref(&mut self, owner: &str, name: &str, descriptor: &str) -> u16 {
        let operands = [self.class(owner), self.name_and_type(name, descriptor)];
        self.constant(10, &operands)
    }

    pub fn attribute(&mut self, name: &str, body: &[u8]) -> Vec<u8> {
        [&*be(&[self.utf8(name)]), &(body.len() as u32).to_be_bytes(), body].concat()
    }

    pub fn method(
        &mut self,
        access: u16,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
        write: impl FnOnce(&mut Code),
    ) {
        let header = be(&[access, self.utf8(name), self.utf8(descriptor), 1]);
        let mut code = Code {
            class: self,
            max_stack: 6,
            max_locals: 3,
            bytes: Vec::new(),
            labels: HashMap::new(),
            jumps: Vec::new(),
            frames: Vec::new(),
            handlers: Vec::new(),
        };
        write(&mut code);
        let body = code.finish();
        let attribute = self.attribute("Code", &body);
        self.methods.push([header, attribute].concat());
    }

    pub fn bytes(mut self) -> Vec<u8> {
        let header = be(&[0x21, self.class(&self.name.clone()), self.class(OBJECT), 0, 0]);
        let minor = if self.version == 45 { 3 } else { 0 };
        let preamble = be(&[0xcafe, 0xbabe, minor, self.version, self.constants.len() as u16 + 1]);
        let list = |items: &[Vec<u8>]| [be(&[items.len() as u16]), items.concat()].concat();
        [preamble, self.constants.concat(), header, list(&self.methods), list(&self.attributes)].concat()
    }

    pub fn finish(self) -> Classes {
        Classes::from([(self.name.clone(), self.bytes())])
    }
}

pub struct Code<'c> {
    pub class: &'c mut ClassFile,
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: Vec<u8>,
    labels: HashMap<Label, u16>,
    /// An instruction's offset, where its operand is, how wide that is, and its target.
    jumps: Vec<(usize, usize, usize, Label)>,
    frames: Vec<(u16, Vec<Slot>, Vec<Slot>)>,
    handlers: Vec<[Label; 3]>,
}

impl Code<'_> {
    pub fn ops(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    pub fn indexed(&mut self, opcode: u8, index: u16) -> &mut Self {
        self.ops(&[opcode]).ops(&index.to_be_bytes())
    }

    pub fn invoke(&mut self, opcode: u8, owner: &str, name: &str, descriptor: &str) -> &mut Self {
        let method = self.class.method_ref(owner, name, descriptor);
        self.indexed(opcode, method)
    }

    pub fn init(&mut self, owner: &str, descriptor: &str) -> &mut Self {
        self.invoke(op::INVOKESPECIAL, owner, "<init>", descriptor)
    }

    pub fn allocate(&mut self, name: &str) -> &mut Self {
        let class = self.class.class(name);
        self.indexed(op::NEW, class)
    }

    fn operand(&mut self, instruction: usize, width: usize, target: Label) -> &mut Self {
        self.jumps.push((instruction, self.bytes.len(), width, target));
        self.ops(&[0; 4][..width])
    }

    pub fn jump(&mut self, opcode: u8, target: Label) -> &mut Self {
        let at = self.bytes.len();
        self.ops(&[opcode]).operand(at, if opcode == op::GOTO_W { 4 } else { 2 }, target)
    }

    /// A switch on the keys 0, 1 and so on.
    pub fn switch(&mut self, opcode: u8, default: Label, targets: &[Label]) -> &mut Self {
        let (at, count) = (self.bytes.len(), targets.len() as i32);
        self.ops(&[opcode]).ops(&[0; 3][at % 4..]).operand(at, 4, default);
        match opcode {
            op::TABLESWITCH => self.ops(&[0; 4]).ops(&(count - 1).to_be_bytes()),
            _ => self.ops(&count.to_be_bytes()),
        };
        for (key, &target) in (0i32..).zip(targets) {
            if opcode == op::LOOKUPSWITCH {
                self.ops(&key.to_be_bytes());
            }
            self.operand(at, 4, target);
        }
        self
    }

    pub fn label(&mut self, label: Label) -> &mut Self {
        self.labels.insert(label, self.bytes.len() as u16);
        self
    }

    /// A label with a frame, which replaces any other at this offset.
    pub fn frame(&mut self, label: Label, locals: &[Slot], stack: &[Slot]) -> &mut Self {
        let offset = self.bytes.len() as u16;
        self.frames.pop_if(|frame| frame.0 == offset);
        self.frames.push((offset, locals.to_vec(), stack.to_vec()));
        self.label(label)
    }

    pub fn catch_all(&mut self, start: Label, end: Label, handler: Label) -> &mut Self {
        self.handlers.push([start, end, handler]);
        self
    }

    fn slots(&mut self, slots: &[Slot]) -> Vec<u8> {
        let mut out = be(&[slots.len() as u16]);
        for slot in slots {
            out.extend(match slot {
                Slot::Top => vec![0],
                Slot::Int => vec![1],
                Slot::Long => vec![4],
                Slot::UninitializedThis => vec![6],
                Slot::Class(name) => [vec![7], be(&[self.class.class(name)])].concat(),
                Slot::New(label) => [vec![8], be(&[self.labels[label]])].concat(),
            });
        }
        out
    }

    fn finish(mut self) -> Vec<u8> {
        for &(instruction, at, width, target) in &self.jumps {
            let distance = i32::from(self.labels[&target]) - instruction as i32;
            self.bytes[at..at + width].copy_from_slice(&distance.to_be_bytes()[4 - width..]);
        }
        let mut out = be(&[self.max_stack, self.max_locals, 0, self.bytes.len() as u16]);
        out.extend(&self.bytes);
        out.extend(be(&[self.handlers.len() as u16]));
        for labels in &self.handlers {
            out.extend(be(&labels.map(|label| self.labels[&label])).into_iter().chain([0, 0]));
        }
        let has_frames = self.class.has_frames && !self.frames.is_empty();
        out.extend(be(&[has_frames.into()]));
        if has_frames {
            let (mut table, mut next) = (be(&[self.frames.len() as u16]), 0);
            for (offset, locals, stack) in self.frames.clone() {
                table.extend(
                    [vec![255], be(&[offset - next]), self.slots(&locals), self.slots(&stack)].concat(),
                );
                next = offset + 1;
            }
            out.extend(self.class.attribute("StackMapTable", &table));
        }
        out
    }
}
