//! Splits an expression into tokens.

use super::{Literal, SyntaxError};

/// Longest first, so that `<=` is not read as `<`.
const SYMBOLS: &[&str] = &[
    "==", "!=", "<=", ">=", "&&", "||", "#{", "<", ">", "!", "=", "+", "-", "*", "/", "%", "?", ":", ",",
    ".", "(", ")", "[", "]", "{", "}", "#", "@",
];

/// OGNL's spellings for those whose shell makes symbols awkward.
const WORDS: &[(&str, &str)] = &[
    ("and", "&&"),
    ("or", "||"),
    ("not", "!"),
    ("eq", "=="),
    ("neq", "!="),
    ("lt", "<"),
    ("lte", "<="),
    ("gt", ">"),
    ("gte", ">="),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    Literal(Literal),
    Symbol(&'static str),
    End,
}

/// Each token with its byte offset, ending in [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(usize, Token<'_>)>, SyntaxError> {
    let mut tokens: Vec<(usize, Token)> = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let follows_dot = matches!(tokens.last(), Some((_, Token::Symbol("." | "@" | "#"))));
        let read = match first {
            '"' | '\'' => string(rest, first),
            '0'..='9' => number(rest),
            _ if is_name_part(first) => Ok(word(rest, follows_dot)),
            '“' | '”' | '‘' | '’' => Err("this is a typographic quote; use \" or '".into()),
            _ => (SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)))
                .map(|symbol| (Token::Symbol(symbol), symbol.len()))
                .ok_or_else(|| format!("{first:?} has no meaning here")),
        };
        let (token, length) = read.map_err(|message| SyntaxError::at(text, offset, message))?;
        tokens.push((offset, token));
        rest = rest[length..].trim_start();
    }
    tokens.push((text.len(), Token::End));
    Ok(tokens)
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

fn word(rest: &str, is_member: bool) -> (Token<'_>, usize) {
    let name = &rest[..rest.find(|c| !is_name_part(c)).unwrap_or(rest.len())];
    let token = match name {
        _ if is_member => Token::Name(name),
        "null" => Token::Literal(Literal::Null),
        "true" | "false" => Token::Literal(Literal::Bool(name == "true")),
        _ => WORDS
            .iter()
            .find(|(word, _)| *word == name)
            .map_or(Token::Name(name), |(_, symbol)| Token::Symbol(symbol)),
    };
    (token, name.len())
}

fn number(rest: &str) -> Result<(Token<'_>, usize), String> {
    let is_fraction = |at: usize| {
        rest[at..].strip_prefix('.').is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit()))
    };
    let end = rest.char_indices().find(|&(at, c)| !is_name_part(c) && !is_fraction(at));
    let typed = &rest[..end.map_or(rest.len(), |(at, _)| at)];
    let digits = typed.replace('_', "");
    let whole = digits.trim_end_matches(['L', 'l']);
    let integer = whole.strip_prefix("0x").map_or_else(|| whole.parse(), |hex| i64::from_str_radix(hex, 16));
    let literal = match integer {
        Ok(value) => {
            i32::try_from(value).ok().filter(|_| whole == digits).map_or(Literal::Long(value), Literal::Int)
        }
        Err(_) if whole.bytes().all(|byte| byte.is_ascii_digit()) => {
            return Err(format!("{typed} does not fit a long"));
        }
        Err(_) => {
            let value = digits.trim_end_matches(['f', 'F', 'd', 'D']).parse();
            Literal::Float(
                value.map_err(|_| format!("`{typed}` is not a number; times are plain milliseconds"))?,
            )
        }
    };
    Ok((Token::Literal(literal), typed.len()))
}

fn string(rest: &str, quote: char) -> Result<(Token<'_>, usize), String> {
    let mut value = String::new();
    let mut characters = rest.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Ok((Token::Literal(Literal::Text(value)), at + 1));
        }
        value.push(match (character == '\\').then(|| characters.next()).flatten() {
            None => character,
            Some((_, 'n')) => '\n',
            Some((_, 't')) => '\t',
            Some((_, 'r')) => '\r',
            Some((_, escaped @ ('\\' | '"' | '\''))) => escaped,
            Some((_, 'u')) => {
                let hex: String = characters.by_ref().take(4).map(|(_, digit)| digit).collect();
                let code = u32::from_str_radix(&hex, 16).ok().and_then(char::from_u32);
                code.ok_or("this string has a `\\u` that is no character; type the character itself")?
            }
            Some((_, other)) => {
                return Err(format!(
                    "this string has the unknown escape \\{other}; write \\\\ for a backslash"
                ));
            }
        });
    }
    Err(format!("this string has no closing {quote}"))
}
