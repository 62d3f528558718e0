//! Some conditions have the same value at a call's entry as at its exit. A call that such a one turns down
//! is turned down at entry, and so costs one trip to native code rather than two.

use std::sync::Arc;

use sandweft_collect::intercept::{Call, Listener};
use sandweft_model::expression::{Node, Variable};
use sandweft_weaver::Type;

use super::Outlet;

/// Whether it reads nothing but arguments that cannot change: primitives and strings.
pub fn is_settled_at_entry(node: &Node, parameters: &[Type]) -> bool {
    if let Some(position) = node.parameter_position() {
        return !matches!(parameters.get(usize::from(position)), Some(Type::Reference(class)) if class != "Ljava/lang/String;");
    }
    match node {
        Node::Property(owner, member) if **owner == Node::Variable(Variable::Params) => {
            member.name == "length"
        }
        // A `Class` leads to things that do change.
        Node::Property(_, member) | Node::Call(_, member, _)
            if matches!(&*member.name, "class" | "getClass") =>
        {
            false
        }
        Node::Literal(_)
        | Node::Property(..)
        | Node::Call(..)
        | Node::Not(_)
        | Node::And(..)
        | Node::Or(..)
        | Node::Compare(..)
        | Node::Calculate(..) => node.children().iter().all(|child| is_settled_at_entry(child, parameters)),
        _ => false,
    }
}

pub struct TestsAtEntry {
    pub outlet: Arc<Outlet>,
    pub listener: Arc<dyn Listener>,
}

impl Listener for TestsAtEntry {
    fn enter(&self, call: &Call) -> u64 {
        if self.outlet.accepts_at_entry(call) { self.listener.enter(call) } else { 0 }
    }

    fn exit(&self, call: &Call, token: u64) {
        self.listener.exit(call, token);
    }
}

#[cfg(test)]
mod tests {
    use sandweft_model::expression::Expression;

    use super::*;

    #[test]
    fn only_what_the_call_cannot_change_is_settled() {
        let parameters = [
            Type::Int,
            Type::Reference("Ljava/lang/String;".into()),
            Type::Reference("Ljava/util/List;".into()),
        ];
        let is_settled =
            |text: &&str| is_settled_at_entry(text.parse::<Expression>().unwrap().root(), &parameters);
        assert!(
            ["params[0] + 1 == 42", "params.length == 3 && !params[1].trim().startsWith('/a')"]
                .iter()
                .all(is_settled)
        );
        let open = [
            "params[2].size() > 0",
            "params[0] > #cost",
            "returnObj == 1",
            "target.on",
            "isThrow",
            "@a.B@ON",
            "params.size() > 1",
        ];
        assert!(!open.iter().any(is_settled));
    }
}
