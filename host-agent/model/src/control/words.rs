//! Splits a command's text into words.
//!
//! Quotes group as in a Unix shell, but `#`, `$` and `\` are ordinary characters, because expressions,
//! nested classes and regular expressions are full of them. Between double quotes, `\"` is a quote.

use std::path::PathBuf;

const MAX_TEXT_BYTES: usize = 64 << 10;

struct Word {
    text: String,
    has_quotes: bool,
}

/// A line's commands, between its `|`s, and where their output goes.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Split {
    pub command: Vec<String>,
    pub filters: Vec<Vec<String>>,
    pub redirection: Option<Redirection>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Redirection {
    pub file: PathBuf,
    pub appends: bool,
}

/// In these, `a > b` is more likely a comparison that lacks its quotes.
const WITH_EXPRESSIONS: [&str; 8] =
    ["watch", "trace", "stack", "monitor", "tt", "ognl", "getstatic", "vmtool"];

/// A final `> FILE &` becomes `--background FILE`.
pub fn split(text: &str) -> Result<Split, String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(format!("a command may be at most {MAX_TEXT_BYTES} bytes long"));
    }
    let mut words = scan(text.trim_start_matches('\u{feff}'))?;
    let is = |word: &Word, operators: &[&str]| !word.has_quotes && operators.contains(&word.text.as_str());
    let is_piped = words.iter().any(|word| is(word, &["|"]));
    let mut redirection = None;
    match words.as_mut_slice() {
        [.., arrow, _, ampersand] if is(arrow, &[">", ">>"]) && is(ampersand, &["&"]) => {
            if is_piped {
                return Err(
                    "a background job cannot be piped; give it a condition, or filter its file".into()
                );
            }
            arrow.text = "--background".into();
            words.pop();
        }
        [name, .., arrow, file]
            if is(arrow, &[">", ">>"])
                && (is_piped
                    || file.text.contains('/')
                    || !WITH_EXPRESSIONS.contains(&name.text.as_str())) =>
        {
            redirection = Some(Redirection { file: file.text.clone().into(), appends: arrow.text == ">>" });
            words.truncate(words.len() - 2);
        }
        _ => {}
    }
    if let Some(operator) = words.iter().find(|word| is(word, &[">", ">>", "&"])) {
        return Err(format!(
            "`{}` stands alone here; put an expression in quotes, write a file as `> ./FILE`, and end a background job \
             with `> FILE &`",
            operator.text
        ));
    }
    let mut stages = words
        .split(|word| is(word, &["|"]))
        .map(|stage| stage.iter().map(|word| word.text.clone()).collect());
    Ok(Split { command: stages.next().unwrap_or_default(), filters: stages.collect(), redirection })
}

fn scan(text: &str) -> Result<Vec<Word>, String> {
    let (mut words, mut open) = (Vec::new(), None);
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if quote.is_none() && character.is_whitespace() {
            words.extend(open.take());
            continue;
        }
        let word = open.get_or_insert_with(|| Word { text: String::new(), has_quotes: false });
        match (quote, character) {
            // Only at the start of a word, so that `params[0].equals("x")` needs no quotes of its own.
            (None, '\'' | '"') if word.text.is_empty() => (quote, word.has_quotes) = (Some(character), true),
            (Some('"'), '\\') if characters.peek() == Some(&'"') => word.text.extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            _ => word.text.push(character),
        }
    }
    match quote {
        Some(quote) => Err(format!("a {quote} is never closed")),
        None => Ok(words.into_iter().chain(open).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::Redirection;

    fn split(text: &str) -> Result<Vec<String>, String> {
        super::split(text).map(|split| split.command)
    }

    #[test]
    fn pipes_and_files_come_off_the_end() {
        let line = super::split("sc -E a|b | grep '|' | grep -c x >> out").unwrap();
        assert_eq!(
            (line.command, line.filters.concat().join(" ")),
            (split("sc -E a|b").unwrap(), "grep | grep -c x".into())
        );
        assert_eq!(line.redirection, Some(Redirection { file: "out".into(), appends: true }));
        assert_eq!(split("ognl 1 > ./out").unwrap(), ["ognl", "1"]);
    }

    #[test]
    fn expressions_survive() {
        let typed = r#"watch -E a\.B$C m params[0].get("k") '#cost > 1' "a == \"b\"" ''"#;
        let words = ["watch", "-E", r"a\.B$C", "m", r#"params[0].get("k")"#, "#cost > 1", r#"a == "b""#, ""];
        assert_eq!(split(typed).unwrap(), words);
        assert_eq!(split("\u{feff}jobs\r\n").unwrap(), ["jobs"]);
    }

    #[test]
    fn a_comparison_is_never_taken_for_a_redirection() {
        assert_eq!(split("trace A m > out &").unwrap(), ["trace", "A", "m", "--background", "out"]);
        assert!(split("trace A m #cost > 100").unwrap_err().contains("in quotes"));
        assert!(split("trace A m '#cost").unwrap_err().contains("never closed"));
    }

    #[test]
    fn quoted_words_come_back_unchanged() {
        let mut random = fastrand::Rng::with_seed(5);
        let alphabet = ['a', ' ', '"', '\\', '#', '$', '>', '&', 'é', '\t'];
        for _ in 0..2000 {
            let mut word =
                || (0..random.usize(..6)).map(|_| alphabet[random.usize(..10)]).collect::<String>();
            let words = [word(), word(), word()];
            assert_eq!(split(&words.clone().map(|word| format!("'{word}'")).join(" ")).unwrap(), words);
        }
    }
}
