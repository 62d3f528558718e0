//! What a probe declares. Nothing that a tenant's check lets through may reach a static.
#![no_main]

use sandweft_model::expression::Node;
use sandweft_model::interception::Reach;
use sandweft_model::probe::Declaration;

fn reaches_a_static(node: &Node) -> bool {
    matches!(node, Node::StaticField(..) | Node::StaticCall(..))
        || node.children().into_iter().any(reaches_a_static)
}

sandweft_sdk::target!(|bytes| {
    let Ok(declaration) = serde_json::from_slice::<Declaration>(bytes) else { return };
    // A bundled probe's declaration is written out at build time, and read again in the JVM.
    serde_json::from_slice::<Declaration>(&serde_json::to_vec(&declaration).unwrap()).unwrap();
    if declaration.check().is_err() {
        return;
    }
    let Declaration { interceptions, calls, .. } = declaration;
    let _ = Reach { classes: None, calls: calls.clone() }.check(&interceptions);
    if (Reach { classes: Some(vec!["pay.*".into()]), calls }).check(&interceptions).is_ok() {
        for interception in &interceptions {
            assert!(!interception.expressions().any(|expression| reaches_a_static(expression.root())));
            for spec in &interception.methods {
                assert!(spec.subtypes || spec.class.is_none() || !spec.names_class("bank.Account"), "{spec}");
                spec.matches_method("run", "([BLa/B$C;J)I");
            }
        }
    }
});
