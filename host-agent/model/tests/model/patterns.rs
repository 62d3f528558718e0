use sandweft_model::{ArgumentRule, MethodPattern};

use crate::jumble;

fn matches(rule: &str, method: &str) -> bool {
    let pattern: MethodPattern = rule.parse().unwrap();
    let (class, method) = method.rsplit_once('.').unwrap();
    assert_eq!(pattern.matches_class(class), pattern.matches_class(&class.replace('.', "/")));
    assert_eq!(pattern.to_string(), rule);
    pattern.matches_class(class) && pattern.matches_method(method)
}

#[test]
fn rules_match_what_the_manual_says() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        (
            "a.b.Foo.run",
            &["a.b.Foo.run", "a.b.Foo$In.run", "a.b.FooBar.run"],
            &["a.b.Fo.run", "a.b.Foo.runs"],
        ),
        ("a.b.*", &["a.b.c.X.f", "a.bc.Y.f"], &["a.c.X.f", "a.b.X.<init>", "a.b.X.<clinit>"]),
        ("a.b..*", &["a.b.X.f"], &["a.bc.Y.f"]),
        ("a.b.*.*", &["a.b.X.f", "a.b.c.X.lambda$f$0"], &["a.bc.Y.f"]),
        ("a.A.get*", &["a.A.get", "a.A.getName"], &["a.A.forget"]),
        ("*Service.*", &["a.CartService.f"], &["a.CartServiceImpl.f"]),
        ("a/b/Foo.<init>", &["a.b.Foo.<init>"], &["a.b.Foo.init"]),
    ];
    for (rule, hits, misses) in cases {
        hits.iter().for_each(|method| assert!(matches(rule, method), "{rule} misses {method}"));
        misses.iter().for_each(|method| assert!(!matches(rule, method), "{rule} matches {method}"));
    }
}

#[test]
fn malformed_rules_are_refused() {
    for rule in ["", "*", "run", ".run", "a.", "a.B#run", "a.B::run", "a.B.run()", "a.B.* c.D.*"] {
        assert!(rule.parse::<MethodPattern>().is_err(), "{rule}");
    }
    for rule in ["a.B.run", "a.1", "a.B.run.-1", "a.B.run.256", "a.B..1"] {
        assert!(rule.parse::<ArgumentRule>().is_err(), "{rule}");
    }
    let rule: ArgumentRule = "a.B.run.2".parse().unwrap();
    assert_eq!((rule.method.exact_method(), rule.index), (Some("run"), 2));
}

#[test]
fn wildcards_agree_with_a_regular_expression() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let class =
            format!("{}*{}", jumble(&mut random, &["a", "b", "*"], 4), jumble(&mut random, &["a", "."], 2));
        let regex =
            fancy_regex::Regex::new(&format!("^{}$", class.replace('.', r"\.").replace('*', ".*"))).unwrap();
        let pattern: MethodPattern = format!("{class}.f").parse().unwrap();
        for _ in 0..100 {
            let name = jumble(&mut random, &["a", "b", ".", "é"], 7);
            assert_eq!(pattern.matches_class(&name), regex.is_match(&name).unwrap(), "{class} on {name}");
        }
    }
}
