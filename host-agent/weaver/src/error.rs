//! Why a class cannot be read, and why a method is left alone.

use std::fmt;

/// Bytes that are not a class file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub(crate) &'static str);

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the class file is malformed: {}", self.0)
    }
}

impl std::error::Error for Malformed {}

/// Why a method was not woven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    NoCode,
    AlreadyWoven,
    CodeTooLarge,
    BranchTooFar,
    TooLargeToCompile,
    ConstantPoolFull,
    /// A 16-bit count would overflow. Holds what it counts.
    TooMany(&'static str),
    TooComplex,
    SubroutineBeforeSuper,
    /// The advice does not fit the method: the caller's mistake.
    BadAdvice(&'static str),
    Malformed(Malformed),
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCode => f.write_str("it is abstract or native, and has no code"),
            Self::AlreadyWoven => f.write_str("it is already woven"),
            Self::CodeTooLarge => f.write_str("it would exceed the JVM's limit of 65,535 bytes of code"),
            Self::BranchTooFar => f.write_str("a 16-bit branch would have to jump more than 32,767 bytes"),
            Self::TooLargeToCompile => {
                f.write_str("it would grow past 8,000 bytes of code, above which the JIT compiles no method")
            }
            Self::ConstantPoolFull => f.write_str("its class's constant pool is full (65,535 entries)"),
            Self::TooMany(what) => write!(f, "it would exceed the JVM's limit of 65,535 {what}"),
            Self::TooComplex => f.write_str("analysing it would exceed the limit of 4 million steps"),
            Self::SubroutineBeforeSuper => f.write_str("it uses jsr before it calls super() or this()"),
            Self::BadAdvice(problem) => write!(f, "the advice does not fit it: {problem}"),
            Self::Malformed(malformed) => malformed.fmt(f),
        }
    }
}

impl std::error::Error for Skip {}

impl From<Malformed> for Skip {
    fn from(malformed: Malformed) -> Self {
        Self::Malformed(malformed)
    }
}

/// Bounds work that a small method could make quadratic, such as many frames with many locals each.
pub(crate) struct Budget(usize);

impl Budget {
    pub fn new() -> Self {
        Self(4_000_000)
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Skip> {
        self.0 = self.0.checked_sub(steps).ok_or(Skip::TooComplex)?;
        Ok(())
    }
}

/// Narrows a count to the 16 bits that a class file has for it.
pub(crate) fn count(number: usize, what: &'static str) -> Result<u16, Skip> {
    u16::try_from(number).map_err(|_| Skip::TooMany(what))
}
