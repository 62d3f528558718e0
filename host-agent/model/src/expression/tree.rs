//! A parsed expression.

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Literal(Literal),
    Variable(Variable),
    /// `#name`
    Temporary(String),
    /// `#name = value`
    Assign(String, Box<Node>),
    /// `a, b`: the last value counts.
    Sequence(Vec<Node>),
    /// `{a, b}`
    List(Vec<Node>),
    /// `#{key: value}`, as key, value, key, value.
    Map(Vec<Node>),
    /// `owner.name`
    Property(Box<Node>, Member),
    /// `owner.name(arguments)`
    Call(Box<Node>, Member, Vec<Node>),
    /// `owner[key]`
    Index(Box<Node>, Box<Node>),
    /// `@class@name`
    StaticField(String, Member),
    /// `@class@name(arguments)`, and `new class(arguments)` with the name `<init>`.
    StaticCall(String, Member, Vec<Node>),
    /// `items.{each}`
    Project(Box<Node>, Box<Node>),
    /// `items.{? test}`
    Select(Box<Node>, Box<Node>),
    Not(Box<Node>),
    And(Box<Node>, Box<Node>),
    Or(Box<Node>, Box<Node>),
    Compare(Box<Node>, Comparison, Box<Node>),
    Calculate(Box<Node>, Arithmetic, Box<Node>),
    InstanceOf(Box<Node>, String),
    /// `test ? then : otherwise`
    Choose(Box<[Node; 3]>),
    /// `id(object)` or `id(object, name)`
    Identity(Box<Node>, Option<Box<Node>>),
    /// `lastId(object)`
    LastIdentity(Box<Node>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i32),
    Long(i64),
    Float(f64),
    Text(String),
}

/// A field, property or method as it is named at one place in an expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    /// Numbers the places, so that an evaluator can remember what it found at each.
    pub number: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    Params,
    Target,
    Returned,
    Thrown,
    Class,
    Method,
    Loader,
    IsBefore,
    IsReturn,
    IsThrow,
    Instances,
    /// `#cost`
    Cost,
    /// `#this`
    This,
}

impl Variable {
    pub(super) const BARE: &[(&str, Self)] = &[
        ("params", Self::Params),
        ("target", Self::Target),
        ("returnObj", Self::Returned),
        ("throwExp", Self::Thrown),
        ("clazz", Self::Class),
        ("method", Self::Method),
        ("loader", Self::Loader),
        ("isBefore", Self::IsBefore),
        ("isReturn", Self::IsReturn),
        ("isThrow", Self::IsThrow),
        ("instances", Self::Instances),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Node {
    pub fn children(&self) -> Vec<&Node> {
        match self {
            Self::Literal(_) | Self::Variable(_) | Self::Temporary(_) | Self::StaticField(..) => Vec::new(),
            Self::Assign(_, only)
            | Self::Property(only, _)
            | Self::Not(only)
            | Self::InstanceOf(only, _)
            | Self::LastIdentity(only) => {
                vec![only]
            }
            Self::Sequence(all) | Self::List(all) | Self::Map(all) | Self::StaticCall(_, _, all) => {
                all.iter().collect()
            }
            Self::Call(owner, _, arguments) => std::iter::once(&**owner).chain(arguments).collect(),
            Self::Index(left, right)
            | Self::Project(left, right)
            | Self::Select(left, right)
            | Self::And(left, right)
            | Self::Or(left, right)
            | Self::Compare(left, _, right)
            | Self::Calculate(left, _, right) => vec![left, right],
            Self::Choose(all) => all.iter().collect(),
            Self::Identity(object, name) => std::iter::once(&**object).chain(name.as_deref()).collect(),
        }
    }

    /// The position, if this is `params[N]`.
    #[inline]
    pub fn parameter_position(&self) -> Option<u8> {
        let Self::Index(owner, key) = self else { return None };
        match (&**owner, &**key) {
            (Self::Variable(Variable::Params), Self::Literal(Literal::Int(position))) => {
                u8::try_from(*position).ok()
            }
            _ => None,
        }
    }

    pub(super) fn depth(&self) -> usize {
        1 + self.children().into_iter().map(Self::depth).max().unwrap_or(0)
    }
}
