//! Splits a command's text into words.
//!
//! Quotes group as in a Unix shell, but `#`, `$` and `\` are ordinary characters, because expressions,
//! nested classes and regular expressions are full of them. Between double quotes, `\"` is a quote.

const MAX_TEXT_BYTES: usize = 64 << 10;

struct Word {
    text: String,
    has_quotes: bool,
}

/// A final `> FILE &` becomes `--background FILE`.
pub fn split(text: &str) -> Result<Vec<String>, String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(format!("a command may be at most {MAX_TEXT_BYTES} bytes long"));
    }
    let mut words = scan(text.trim_start_matches('\u{feff}'))?;
    let is = |word: &Word, operators: &[&str]| !word.has_quotes && operators.contains(&word.text.as_str());
    if let [.., arrow, _, ampersand] = words.as_mut_slice()
        && is(arrow, &[">", ">>"])
        && is(ampersand, &["&"])
    {
        arrow.text = "--background".into();
        words.pop();
    }
    match words.iter().find(|word| is(word, &[">", ">>", "&", "|"])) {
        Some(operator) => Err(format!(
            "`{}` stands alone here; put an expression in quotes, and end a background job with `> FILE &`",
            operator.text
        )),
        None => Ok(words.into_iter().map(|word| word.text).collect()),
    }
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
    use super::split;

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
