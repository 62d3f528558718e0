//! What to add to a method.

/// The hook calls to add to one method. Each list runs in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Advice {
    /// Runs once, before the method's first instruction.
    pub enter: Vec<Call>,
    /// Runs when the method returns.
    pub on_return: Vec<Call>,
    /// Runs when an exception leaves the method, unless it comes out of a constructor's own `super(...)` or
    /// `this(...)` call, which the verifier lets no handler cover.
    pub on_throw: Vec<Call>,
    /// Runs around calls that the method makes.
    pub call_sites: Vec<CallSiteAdvice>,
}

/// Hook calls around one invoke instruction. They lie in the same exception ranges as that instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallSiteAdvice {
    /// The [`CallSite::offset`](crate::CallSite::offset) of the instruction.
    pub offset: u16,
    /// Runs once the call's arguments have been evaluated.
    pub before: Vec<Call>,
    /// Runs if the call returns, and not if it throws.
    pub after: Vec<Call>,
}

/// One `invokestatic`. Its descriptor follows from `arguments` and `token`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub hook: Hook,
    pub arguments: Vec<Value>,
    /// If set, the hook returns a `long`, which later calls read as [`Value::Token`] with this number.
    /// Otherwise it returns `void`. For entry calls only.
    pub token: Option<u8>,
}

/// A public static method of a class (not an interface) that the woven class can see. Names are ASCII.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hook {
    /// The internal name, with slashes.
    pub class: &'static str,
    pub name: &'static str,
}

/// An argument of a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// An `int` constant.
    Int(i32),
    /// The `long` that an earlier entry call returned.
    Token(u8),
    /// The `long` 0.
    Zero,
    /// A null `Object`.
    Null,
    /// The receiver as it was at entry, as an `Object`. Null in a static method, and in a constructor until
    /// `super(...)` or `this(...)` has returned.
    This,
    /// A parameter as it was at entry, counted from 0. A reference goes as `Object` and a primitive as
    /// `long`: integers sign-extended, `char` zero-extended, `float` and `double` as their raw bits (those
    /// of a `float` sign-extended).
    Parameter(u16),
    /// The result, passed like a parameter. For `on_return` of a method that is not `void`.
    Returned,
    /// The exception, as an `Object`. For `on_throw`.
    Thrown,
}

impl Advice {
    /// The values that are read once the method's own code has started to run.
    pub(crate) fn late_values(&self) -> impl Iterator<Item = Value> {
        let at_sites = self.call_sites.iter().flat_map(|site| site.before.iter().chain(&site.after));
        let calls = self.on_return.iter().chain(&self.on_throw).chain(at_sites);
        calls.flat_map(|call| call.arguments.iter().copied())
    }
}
