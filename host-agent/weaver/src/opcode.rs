//! Facts about opcodes (JVMS chapter 6).

pub const ACONST_NULL: u8 = 1;
pub const ICONST_0: u8 = 3;
pub const LCONST_0: u8 = 9;
pub const BIPUSH: u8 = 16;
pub const SIPUSH: u8 = 17;
pub const LDC_W: u8 = 19;
pub const ILOAD: u8 = 21;
pub const ALOAD: u8 = 25;
pub const ILOAD_0: u8 = 26;
pub const ALOAD_0: u8 = 42;
pub const ALOAD_3: u8 = 45;
pub const ISTORE: u8 = 54;
pub const ASTORE: u8 = 58;
pub const ISTORE_0: u8 = 59;
pub const ASTORE_3: u8 = 78;
pub const DUP: u8 = 89;
pub const DUP2: u8 = 92;
pub const DUP2_X2: u8 = 94;
pub const SWAP: u8 = 95;
pub const IINC: u8 = 132;
pub const I2L: u8 = 133;
pub const IFEQ: u8 = 153;
pub const GOTO: u8 = 167;
pub const JSR: u8 = 168;
pub const RET: u8 = 169;
pub const TABLESWITCH: u8 = 170;
pub const LOOKUPSWITCH: u8 = 171;
pub const IRETURN: u8 = 172;
pub const RETURN: u8 = 177;
pub const GETSTATIC: u8 = 178;
pub const PUTSTATIC: u8 = 179;
pub const GETFIELD: u8 = 180;
pub const PUTFIELD: u8 = 181;
pub const INVOKEVIRTUAL: u8 = 182;
pub const INVOKESPECIAL: u8 = 183;
pub const INVOKESTATIC: u8 = 184;
pub const INVOKEINTERFACE: u8 = 185;
pub const INVOKEDYNAMIC: u8 = 186;
pub const ATHROW: u8 = 191;
pub const MONITORENTER: u8 = 194;
pub const MONITOREXIT: u8 = 195;
pub const WIDE: u8 = 196;
pub const MULTIANEWARRAY: u8 = 197;
pub const IFNULL: u8 = 198;
pub const IFNONNULL: u8 = 199;
pub const GOTO_W: u8 = 200;
pub const JSR_W: u8 = 201;

/// Each opcode's instruction length; 0 where it varies or the opcode is undefined.
pub static LENGTHS: [u8; 256] = {
    let mut lengths = [0; 256];
    let mut opcode = 0;
    while opcode <= JSR_W {
        lengths[opcode as usize] = match opcode {
            TABLESWITCH | LOOKUPSWITCH | WIDE => 0,
            // 18 is ldc and 188 newarray.
            BIPUSH | 18 | ILOAD..=ALOAD | ISTORE..=ASTORE | RET | 188 => 2,
            SIPUSH | LDC_W | 20 | IINC | IFEQ..=JSR | GETSTATIC..=INVOKESTATIC | IFNULL | IFNONNULL => 3,
            187 | 189 | 192 | 193 => 3, // new, anewarray, checkcast, instanceof
            MULTIANEWARRAY => 4,
            INVOKEINTERFACE | INVOKEDYNAMIC | GOTO_W | JSR_W => 5,
            _ => 1,
        };
        opcode += 1;
    }
    lengths
};

/// False for what only moves or combines values: constants, locals, the stack, arithmetic without division.
pub fn can_throw(opcode: u8) -> bool {
    !matches!(opcode, 0..=SIPUSH | ILOAD..=ALOAD_3 | ISTORE..=ASTORE_3 | 87..=107 | 116..=152)
}

/// The stack slots popped and pushed, for the opcodes where no operand decides that.
pub fn fixed_stack_effect(opcode: u8) -> (u8, u8) {
    // Families run through int, long, float, double and then, if they have them, one-slot types.
    let width = |position: u8| if position == 1 || position == 3 { 2 } else { 1 };
    match opcode {
        9 | 10 | 14 | 15 | 20 => (0, 2),                   // long and double constants
        ACONST_NULL..=LDC_W | JSR | JSR_W | 187 => (0, 1), // other constants, jsr, new
        ILOAD..=ALOAD => (0, width(opcode - ILOAD)),       // loads
        ILOAD_0..=ALOAD_3 => (0, width((opcode - ILOAD_0) / 4)), // short loads
        46..=53 => (2, width(opcode - 46)),                // array loads
        ISTORE..=ASTORE => (width(opcode - ISTORE), 0),
        ISTORE_0..=ASTORE_3 => (width((opcode - ISTORE_0) / 4), 0),
        79..=86 => (2 + width(opcode - 79), 0), // array stores
        87 | 88 => (opcode - 86, 0),            // pop, pop2
        DUP..DUP2 => (1 + opcode - DUP, 2 + opcode - DUP),
        DUP2..=DUP2_X2 => (2 + opcode - DUP2, 4 + opcode - DUP2),
        SWAP => (2, 2),
        96..=115 | 126..=131 => (2 * width(opcode % 2), width(opcode % 2)), // add to rem; and, or, xor
        116..=119 => (width(opcode % 2), width(opcode % 2)),                // neg
        120..=125 => (width(opcode % 2) + 1, width(opcode % 2)),            // shifts
        I2L | 135 | 140 | 141 => (1, 2),                                    // widening
        136 | 137 | 142 | 144 | 149 | 150 => (2, 1),                        // narrowing, fcmp
        138 | 143 => (2, 2),                                                // l2d, d2l
        134 | 139 | 145..=147 | 188..=190 | 192 | 193 => (1, 1), // other conversions, arrays, casts
        148 | 151 | 152 => (4, 1),                               // lcmp, dcmp
        IFEQ..=158 | IFNULL | IFNONNULL | TABLESWITCH | LOOKUPSWITCH => (1, 0),
        159..=166 => (2, 0), // comparing branches
        IRETURN..RETURN => (width(opcode - IRETURN), 0),
        ATHROW | MONITORENTER | MONITOREXIT => (1, 0),
        _ => (0, 0),
    }
}
