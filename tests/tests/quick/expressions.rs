//! The capture language against live objects, by way of `getstatic` and `ognl`.

use sandweft_tests::{Java, Process, Value, jdks, json};

#[track_caller]
fn about_basket(jvm: &Process, expression: &str, depth: &str) -> Value {
    jvm.results(&["getstatic", "exhibit.Exhibit", "basket", expression, "-x", depth])[0]["value"].take()
}

#[test]
fn every_shape_gives_what_java_would() {
    let cases = [
        ("id", json!(42)),
        (
            "{owner == 'bøb 😀', owner != 'bøb', !owner.equals('bøb 😀!'), !!owner.startsWith('bø')}",
            json!([true; 4].to_vec()),
        ),
        ("{getId(), label, owner.length(), share, grade, count + 1}", json!([42, "bøb 😀!", 6, 0.1, "A", 4])),
        (
            "{id == 42, id == 42L, count == 3.0, share == 0.1, grade == 'A', price > 9.5}",
            json!([true; 6].to_vec()),
        ),
        ("{owner == \"bob\", owner.equals(null), next != null && next.id == 7}", json!([false; 3].to_vec())),
        ("{next.id, next.next.getLabel(), items[9].name, notes.absent}", json!([null, null, null, null])),
        (
            "{items.size(), items.isEmpty(), numbers.length, numbers[1], items[0].name}",
            json!([2, false, 3, 5, "tea"]),
        ),
        ("{owner.contains('b'), owner.startsWith('x'), owner.substring(1, 3)}", json!([true, false, "øb"])),
        ("{items[1] instanceof exhibit.Basket$Item, count instanceof String}", json!([true, false])),
        ("{items[1].class.name, count.class.name}", json!(["exhibit.Basket$Gift", "java.lang.Integer"])),
        (
            "{notes['key'], notes.get('key'), notes.key, byId[7], byStatus['PAID'].id}",
            json!(["value", "value", "value", "seven", 42]),
        ),
        ("{failure.message, failure.toString().contains('Timeout')}", json!(["Timeout after 5s", true])),
        (
            "{@exhibit.Exhibit@LIMIT, @java.lang.System@getProperty('ward'), @Math@max(1, 2)}",
            json!([42, "7", 2]),
        ),
        ("{items.{name}, items.{#this.age}, items.{? age > 10}.size()}", json!([["tea", "jam"], [5, 12], 1])),
        ("{status.name() == 'PAID', status == 'PAID', status}", json!([true, true, "PAID"])),
        (
            "#item = items[1], #{'name': #item.name, 'old': #item.age > 10 ? 'yes' : 'no'}",
            json!({"name": "jam", "old": "yes"}),
        ),
        ("{pick(1), pick(1L), pick(items[1]), pick('x' + 'y')}", json!(["int", "long", "item", "object"])),
        ("new java.lang.StringBuilder('a').append(1).toString()", json!("a1")),
        // Looking a key up must not make it the most recently used.
        ("{recent.first, recent.{#this}}", json!([1, [1, 2]])),
    ];
    let (all, expected): (Vec<String>, Vec<Value>) =
        cases.into_iter().map(|(text, value)| (format!("({text})"), value)).unzip();
    for jdk in jdks() {
        let jvm = Java::new("exhibit.Exhibit").on(jdk).options(["-Dward=7", "-Xcheck:jni"]).ready();
        let found = about_basket(&jvm, &format!("{{{}}}", all.join(",")), "1");
        for (position, text) in all.iter().enumerate() {
            assert_eq!(found[position], expected[position], "{text}");
        }
        assert_eq!(jvm.stdout(), "ready\n");
    }
}

#[test]
fn showing_a_value_runs_none_of_its_code() {
    for jdk in jdks() {
        let mut jvm = Java::new("exhibit.Exhibit").on(jdk).ready();
        let basket = about_basket(&jvm, "#this", "3");
        assert_eq!(
            (&basket["@type"], &basket["price"], &basket["numbers"]),
            (&json!("exhibit.Basket"), &json!("9.90"), &json!([4, 5, 6]))
        );
        assert_eq!(basket["items"][1], json!({"@type": "exhibit.Basket$Gift", "name": "jam", "age": 12}));
        assert_eq!(basket["failure"]["cause"]["@type"], "java.lang.ArithmeticException");
        assert!(
            basket["failure"]["stackTrace"][0]
                .as_str()
                .unwrap()
                .starts_with("exhibit.Basket.<init>(Basket.java:")
        );
        assert!(about_basket(&jvm, "#this", "0").as_str().unwrap().starts_with("exhibit.Basket@"));
        assert_eq!(jvm.ask("effects"), "hello 0");
        assert_eq!(about_basket(&jvm, "toString()", "0"), "basket 1");
    }
}

#[test]
fn a_failure_is_explained_and_leaves_the_jvm_alone() {
    let mut jvm = Java::new("exhibit.Exhibit").ready();
    let doubling = format!("#a = {{1}}{}", ", #a = {#a, #a}".repeat(100));
    for (expression, reason) in [
        ("@exhibit.Exhibit@basket.fail()", "fail threw java.lang.UnsupportedOperationException: no"),
        ("@exhibit.Exhibit@basket.ownr", "has no property ownr; its fields are id, owner"),
        ("@Integer@parseInt(@exhibit.Exhibit@basket)", "no overload"),
        ("@exhibit.Nowhere@x", "cannot load exhibit.Nowhere"),
        ("1 / 0", "division by zero"),
        ("@exhibit.Exhibit@LIMIT = 3", "column 24"),
        (&doubling, "steps"),
    ] {
        jvm.command(&["ognl", expression]).output().refused(reason);
    }
    assert_eq!(jvm.ask("effects"), "hello 0");
}
