//! Which methods a rule means.

use sandweft_tests::{Java, Output};

fn run(rules: &str) -> Output {
    let run = Java::new("app.Matching").profile(&format!("durationProfiling={rules}")).run();
    assert_eq!(run.stdout, "SUM=11\n");
    run
}

#[track_caller]
fn assert_matches(rules: &str, expected: &[&str]) {
    let calls = run(rules).records().calls_by_method();
    let methods: Vec<_> = calls.keys().map(|method| method.trim_start_matches("app.Matching")).collect();
    assert_eq!(methods, expected, "{rules}");
}

#[test]
fn a_class_is_a_prefix_and_a_method_is_exact() {
    assert_matches("app.Matching$Cart.getTotal", &["$Cart.getTotal", "$CartView.getTotal"]);
    assert_matches("ap.add", &["$Cart.add"]);
    assert_matches("app..inherited", &["$Base.inherited"]);
}

#[test]
fn wildcards_work_as_people_expect() {
    assert_matches("app.Matching$Cart.get*", &["$Cart.getCount", "$Cart.getTotal", "$CartView.getTotal"]);
    assert_matches("app.*View.*", &["$CartView.getTotal"]);
    assert_eq!(run("app.*.*").records().calls_by_method(), run("app.*").records().calls_by_method());
}

#[test]
fn rules_may_be_listed_or_repeated() {
    let both = ["$Base.inherited", "$Upper.apply"];
    assert_matches("app.Matching$Base.*,app.Matching$Upper.*", &both);
    assert_matches("app.Matching$Base.*,durationProfiling=app.Matching$Upper.*", &both);
}

#[test]
fn constructors_are_woven_only_by_name() {
    assert_matches(
        "app.Matching$Cart.*",
        &["$Cart.add", "$Cart.getCount", "$Cart.getTotal", "$CartView.getTotal"],
    );
    assert_matches("app.Matching$Cart.<init>", &["$Cart.<init>", "$CartView.<init>"]);
}

#[test]
fn an_implementation_and_a_lambda_body_can_be_named() {
    assert_matches("app.Matching.greet,app.Matching.lambda$main$0", &["$Polite.greet", ".lambda$main$0"]);
}

#[test]
fn a_rule_that_matches_nothing_is_named_with_the_likely_cause() {
    let [absent, misspelt, inherited, bodiless] = [
        "shop.Cart.add",
        "app.Matching$Cart.getTotl",
        "app.Matching$Cart.inherited",
        "app.Matching$Greeter.greet",
    ];
    let run = run(&[absent, misspelt, inherited, bodiless, "app.Matching.main"].join(","));
    assert!(run.log_with(absent).contains("class"));
    assert!(run.log_with(misspelt).contains("method"));
    assert!(run.log_with(inherited).replace(inherited, "").contains("inherit"));
    assert!(run.log_with(bodiless).contains("abstract"));
    assert!(run.log_with(bodiless).contains("Lambdas and method references cannot be woven"));
    assert_eq!(run.logs().len(), 4);
}
