use super::*;

const SHAPES: &[&str] = &[
    "{params, returnObj, throwExp}",
    "#cost > 100",
    "params[0].order.id",
    "params[0] == 42L || params[1] < -0.5",
    "params[0].name == \"bob\" or params[0].equals('x')",
    "params[0] != null && params[0].id == 7 and !isThrow",
    "returnObj.size() > 1_000",
    "params.length == 2",
    "params[0] instanceof java.lang.String && params[0].class.name == \"a.B$C\"",
    "params[0][\"key\"]",
    "@java.lang.System@getProperty(\"x\") + @com.acme.Config@LIMIT",
    "params[0].{name}",
    "params[0].{? #this.age > 10}.size() > 0",
    "#u = params[0].user, {#u.id, #u.name}",
    "#{\"in\": params, \"out\": returnObj}",
    "instances[0].getBean(\"orders\").find(1)",
    "id(target, isReturn ? target.path : null)",
    "new java.util.Date(0)",
];

fn parsed(text: &str) -> Expression {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn operators_bind_as_in_java() {
    let grouped = parsed("((1 + (2 * 3)) - 4 > 5) == true || ((!isThrow) && (target instanceof a.B))");
    assert_eq!(
        parsed("1 + 2 * 3 - 4 > 5 == true || !isThrow && target instanceof a.B").root(),
        grouped.root()
    );
}

#[test]
fn only_the_values_that_are_read_are_used() {
    let uses = parsed("params[1].x == returnObj.{target}").uses();
    assert_eq!(
        (uses.parameter(0), uses.parameter(1), uses.target, uses.returned),
        (false, true, false, true)
    );
    assert!(parsed("params[params.length - 1]").uses().parameter(200));
}

#[test]
fn errors_point_at_the_column_and_name_the_fix() {
    for (text, column, hint) in [
        ("params[0].id = 7", 14, "`==`"),
        ("'é' + param[0]", 7, "`params`"),
        ("cost > 5", 1, "`#cost`"),
        ("#cost > 5ms", 9, "milliseconds"),
        ("{params", 8, "`,` or `}`"),
        ("params[0] == \"bob", 14, "closing"),
        ("#user.id", 1, "has not been set"),
    ] {
        let error = text.parse::<Expression>().unwrap_err();
        assert!(error.column == column && error.message.contains(hint), "{error}");
    }
}

#[test]
fn depth_is_bounded_however_it_is_reached() {
    for text in [
        "(".repeat(4000),
        "!".repeat(4000),
        format!("target{}", ".a".repeat(2000)),
        format!("1{}", "+1".repeat(2000)),
    ] {
        assert!(text.parse::<Expression>().unwrap_err().message.contains("nest"));
    }
}

#[test]
fn every_shape_parses_and_no_mangling_of_one_panics() {
    let mut random = fastrand::Rng::with_seed(3);
    let alphabet: Vec<char> = SHAPES.concat().chars().chain(['\\', 'é', '😀']).collect();
    for shape in SHAPES {
        parsed(shape);
        for _ in 0..2000 {
            let mut text: Vec<char> = shape.chars().collect();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=text.len());
                let end = (at + random.usize(..4)).min(text.len());
                text.splice(at..end, random.choice(&alphabet).copied().filter(|_| random.bool()));
            }
            match String::from_iter(&text).parse::<Expression>() {
                Ok(expression) => assert!(expression.root().depth() <= MAX_DEPTH),
                Err(error) => assert!(error.column <= text.len() + 1),
            }
        }
    }
}
