use sandweft_sdk::{Problem, Provided, testing};

use crate::Yaml;

const EXAMPLE: &str = "\
# Production
reporter: [file, kafka]
metricInterval: 10_000
durationProfiling:
  - shop.Cart.total
  - shop.db.*

influxdb:
  host: a=b,c
  port:
override:
  canary: &fast
    sampleInterval: 100
    influxdb: {port: 1}
  1.10:
    <<: *fast
    sampleInterval: 5
";

fn provide(text: &str) -> Result<Provided, Problem> {
    testing::provide::<Yaml>(&[], Some(text))
}

/// Entries as `LINE SECTION/KEY=VALUE|VALUE`, then problems as `LINE! MESSAGE`.
fn shown(text: &str) -> Vec<String> {
    let Provided { entries, problems } = provide(text).unwrap();
    let entries = entries.into_iter().map(|entry| {
        format!(
            "{} {}/{}={}",
            entry.line,
            entry.section.unwrap_or_default(),
            entry.key,
            entry.values.join("|")
        )
    });
    entries.chain(problems.iter().map(|problem| format!("{}! {}", problem.line, problem.message))).collect()
}

#[test]
fn flattens_keys_lists_and_sections() {
    let expected = [
        "2 /reporter=file|kafka",
        "3 /metricInterval=10000",
        "4 /durationProfiling=shop.Cart.total|shop.db.*",
        "9 /influxdb.host=a=b,c",
        "13 canary/sampleInterval=100",
        "14 canary/influxdb.port=1",
        "17 1.10/sampleInterval=5",
        "14 1.10/influxdb.port=1",
    ];
    assert_eq!(shown(EXAMPLE), expected);
}

#[test]
fn a_windows_file_reads_the_same() {
    for text in [EXAMPLE, "tag: |\n  a\n  b\ncluster: \"c\n  d\"\n"] {
        assert_eq!(shown(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), shown(text));
    }
}

#[test]
fn scalars_keep_what_was_typed() {
    for text in ["1.10", "010", "no", "2024_01", "0x1F", "1e3", "12:30", "2024-01-01", "${TOKEN}"] {
        assert_eq!(shown(&format!("tag: {text}")), [format!("1 /tag={text}")]);
    }
    assert_eq!(shown("a: '1_000'\nb: !!str null\nc: ~\nd: ''"), ["1 /a=1_000", "2 /b=null", "4 /d="]);
}

#[test]
fn an_empty_file_is_an_empty_config() {
    for text in ["", "\n\n", "# nothing\n", "---\n", "override:\n"] {
        assert_eq!(provide(text), Ok(Provided::default()), "{text:?}");
    }
}

#[test]
fn a_bad_part_is_named_and_the_rest_kept() {
    let expected = [
        "1 /a=x",
        "5 /b.c=2",
        "3! each item of `a` must be one value; this one is left out",
        "5! `b.c` is also set on line 4, which is left out; use one key with a list",
        "6! `override` must map each tag to its options",
    ];
    assert_eq!(shown("a:\n  - x\n  - ~\nb.c: 1\nb: {c: 2}\noverride: [x]\n"), expected);
    assert!(shown("a:\n\u{a0}\u{a0}b: 1\n")[0].starts_with("2! this line is indented with no-break spaces"));
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    let laughs = (1..12).fold("a0: &a0 [x, x, x, x]\n".to_owned(), |text, n| {
        format!("{text}a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))
    });
    let chain =
        (1..50).fold("a0: &a0 x\n".to_owned(), |text, n| format!("{text}a{n}: &a{n} {{b: *a{}}}\n", n - 1));
    let many: String = (0..10_001).map(|n| format!("k{n}: 1\n")).collect();
    for (text, line, part) in [
        ("a: 1\n b: 2\n", 2, "not valid YAML"),
        ("a:\u{a0}1\nb: 2\n", 2, "line 1 has a no-break space"),
        ("a:\n  - *.Cart.total\n", 2, "in quotes"),
        ("a: 1\nb: !!java.io.File x\n", 2, "only plain data"),
        ("metricInterval=5000\n", 1, "must be a mapping"),
        ("a: 1\n---\nb: 2\n", 3, "second document"),
        ("a: &a [*a]\n", 1, "its own anchor"),
        (&format!("a: {}{}", "[".repeat(100), "]".repeat(100)), 1, "levels deep"),
        (&chain, 33, "levels deep"),
        (&laughs, 6, "more than 100000"),
        (&many, 10_001, "more than 10000 options"),
    ] {
        let problem = provide(text).unwrap_err();
        assert!(problem.line == line && problem.message.contains(part), "{part}: {problem:?}");
    }
}

#[test]
fn damaged_files_give_lines_that_exist() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let mut text = EXAMPLE.to_owned();
        for _ in 0..3 {
            let at = random.usize(..text.len());
            text.replace_range(
                at..=at,
                random.choice(["\n", "\t", ":", "- ", "*", "&", "[", "{", "\"", "?", "|"]).unwrap(),
            );
        }
        let lines = match provide(&text) {
            Ok(provided) => provided.entries.iter().map(|entry| entry.line).collect(),
            Err(problem) => vec![problem.line],
        };
        assert!(lines.iter().all(|line| (1..=text.lines().count() as u32 + 1).contains(line)), "{text}");
    }
}
