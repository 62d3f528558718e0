//! Capture expressions. The evaluator trusts their depth and their members' numbers.
#![no_main]

use sandweft_model::expression::{Expression, MAX_BYTES, MAX_DEPTH, Node};

fn check(node: &Node, depth: usize, members: usize) {
    assert!(depth <= MAX_DEPTH);
    if let Node::Property(_, member)
    | Node::Call(_, member, _)
    | Node::StaticField(_, member)
    | Node::StaticCall(_, member, _) = node
    {
        assert!(member.number < members);
    }
    node.children().into_iter().for_each(|child| check(child, depth + 1, members));
}

sandweft_sdk::target!(|text: &str| {
    for parsed in [text.parse(), Expression::about_a_value(text)] {
        match parsed {
            Ok(expression) => {
                assert!(text.len() <= MAX_BYTES);
                check(expression.root(), 1, expression.member_count());
                expression.uses();
            }
            Err(error) => {
                assert!(error.column <= text.chars().count() + 1 && error.to_string().ends_with('^'))
            }
        }
    }
});
