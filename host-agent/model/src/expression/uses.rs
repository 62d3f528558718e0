//! Which values of a call an expression reads, so that woven code passes no others.

use std::ops::{BitOr, BitOrAssign};

use super::{Node, Variable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    /// A bit for each position. The last stands for all later ones too.
    parameters: u64,
    pub target: bool,
    pub returned: bool,
    pub thrown: bool,
}

impl Uses {
    pub const ALL: Self = Self { parameters: u64::MAX, target: true, returned: true, thrown: true };

    pub fn parameter(self, position: usize) -> bool {
        self.parameters >> position.min(63) & 1 == 1
    }

    pub(super) fn of(node: &Node) -> Self {
        let none = Self::default();
        if let Some(position) = node.parameter_position() {
            return Self { parameters: 1 << position.min(63), ..none };
        }
        match node {
            Node::Variable(Variable::Params) => Self { parameters: u64::MAX, ..none },
            Node::Variable(Variable::Target) => Self { target: true, ..none },
            Node::Variable(Variable::Returned) => Self { returned: true, ..none },
            Node::Variable(Variable::Thrown) => Self { thrown: true, ..none },
            _ => node.children().into_iter().map(Self::of).fold(none, BitOr::bitor),
        }
    }
}

impl BitOr for Uses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            parameters: self.parameters | other.parameters,
            target: self.target || other.target,
            returned: self.returned || other.returned,
            thrown: self.thrown || other.thrown,
        }
    }
}

impl BitOrAssign for Uses {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}
