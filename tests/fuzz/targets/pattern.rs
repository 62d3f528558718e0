//! Method rules and name patterns: a pattern, a name and a descriptor, on a line each.
#![no_main]

use sandweft_model::control::names::NamePattern;
use sandweft_model::interception::MethodSpec;
use sandweft_model::pattern::matches_wildcards;
use sandweft_model::{ArgumentRule, MethodPattern};

/// By another method: which starts of the name match the pattern so far.
fn reference(pattern: &str, name: &str) -> bool {
    let name = name.replace('/', ".").into_bytes();
    let mut matches: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for byte in pattern.replace('/', ".").bytes() {
        if byte == b'*' {
            (1..=name.len()).for_each(|length| matches[length] |= matches[length - 1]);
        } else {
            (0..name.len()).rev().for_each(|at| matches[at + 1] = matches[at] && name[at] == byte);
            matches[0] = false;
        }
    }
    matches[name.len()]
}

sandweft_sdk::target!(|text: &str| {
    let mut lines = text.split('\n');
    let [pattern, name, descriptor] = [(); 3].map(|()| lines.next().unwrap_or_default());
    assert_eq!(matches_wildcards(pattern, name), reference(pattern, name));
    if let Ok(rule) = pattern.parse::<MethodPattern>() {
        assert_eq!(rule.to_string(), pattern);
        let _ = (rule.matches_class(name), rule.matches_method(name));
    }
    if let Ok(rule) = pattern.parse::<ArgumentRule>() {
        assert_eq!(rule.to_string().parse(), Ok(rule));
    }
    if let Ok(names) = NamePattern::new(pattern, false) {
        assert!(names.exact().is_none_or(|exact| names.matches(&exact)));
    }
    let parameters = Some(pattern.split(',').map(String::from).collect());
    let spec =
        MethodSpec { name: "*".into(), parameters, returns: Some(name.into()), ..MethodSpec::default() };
    spec.matches_method("run", descriptor);
});
