//! JDK methods whose bytecode the JVM may bypass. Woven, they would be counted only some of the time.

use sandweft_jvm::Vm;
use sandweft_weaver::Method;

pub fn is_intrinsic(vm: Vm, class_name: &str, method: &Method) -> bool {
    method.is_intrinsic() || (is_intrinsic_in_jdk_8(class_name, &method.name()) && vm.release() == 8)
}

/// JDK 8 does not annotate its intrinsics.
fn is_intrinsic_in_jdk_8(class: &str, method: &str) -> bool {
    let methods: &[&str] = match class {
        "java/lang/Object" => &["<init>"],
        "java/lang/Math" => &[
            "abs",
            "sin",
            "cos",
            "tan",
            "atan2",
            "sqrt",
            "log",
            "log10",
            "pow",
            "exp",
            "min",
            "max",
            "addExact",
            "subtractExact",
            "multiplyExact",
            "incrementExact",
            "decrementExact",
            "negateExact",
        ],
        "java/lang/Integer"
        | "java/lang/Long"
        | "java/lang/Short"
        | "java/lang/Character"
        | "java/lang/Byte"
        | "java/lang/Boolean"
        | "java/lang/Float"
        | "java/lang/Double" => &[
            "numberOfLeadingZeros",
            "numberOfTrailingZeros",
            "bitCount",
            "reverseBytes",
            "floatToIntBits",
            "doubleToLongBits",
            "valueOf",
            "intValue",
            "longValue",
            "shortValue",
            "charValue",
            "byteValue",
            "booleanValue",
            "floatValue",
            "doubleValue",
            "toString",
        ],
        "java/lang/String" => &["compareTo", "indexOf", "equals", "<init>"],
        "java/lang/StringBuilder" | "java/lang/StringBuffer" => &["append", "toString", "<init>"],
        "java/lang/Class" => &["cast"],
        "java/lang/ref/Reference" => &["get"],
        "java/lang/reflect/Method" => &["invoke"],
        "java/math/BigInteger" => &[
            "multiplyToLen",
            "implSquareToLen",
            "implMulAdd",
            "implMontgomeryMultiply",
            "implMontgomerySquare",
        ],
        "java/nio/Buffer" => &["checkIndex"],
        "java/util/Arrays" => &["copyOf", "copyOfRange", "equals"],
        "sun/misc/Unsafe" => {
            &["getAndAddInt", "getAndAddLong", "getAndSetInt", "getAndSetLong", "getAndSetObject"]
        }
        "sun/nio/cs/ISO_8859_1$Encoder" => &["encodeISOArray"],
        "sun/security/provider/DigestBase" => &["implCompressMultiBlock0"],
        "sun/security/provider/SHA" | "sun/security/provider/SHA2" | "sun/security/provider/SHA5" => {
            &["implCompress0"]
        }
        _ => &[],
    };
    methods.contains(&method)
}
