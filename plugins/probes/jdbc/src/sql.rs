//! Takes the values out of SQL text and the secrets out of JDBC URLs. In doubt, more is taken out.

use std::rc::Rc;

use foldhash::HashMap;

/// Past this the cache starts afresh.
const MAX_CACHED_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Double quotes hold a name.
    Standard,
    /// They may hold a string, and `#` may start a comment, as in MySQL.
    Unknown,
}

impl Dialect {
    /// From a connection's URL or class name.
    pub fn of(connection: &str) -> Self {
        const STANDARD: &[&str] = &[
            "h2",
            "postgresql",
            "oracle",
            "sqlserver",
            "db2",
            "derby",
            "hsqldb",
            "snowflake",
            "trino",
            "presto",
            "redshift",
        ];
        let is_url = connection.starts_with("jdbc:");
        let mut words = connection.split(if is_url { ':' } else { '.' }).take(if is_url { 2 } else { 4 });
        if words.any(|word| STANDARD.contains(&word)) { Self::Standard } else { Self::Unknown }
    }
}

/// Lets all statements that are prepared from one text share its cleaned form.
#[derive(Default)]
pub struct Cache {
    cleaned: [HashMap<Box<str>, Rc<str>>; 2],
    bytes: usize,
}

impl Cache {
    pub fn without_values(&mut self, sql: &str, dialect: Dialect) -> Rc<str> {
        if let Some(cleaned) = self.cleaned[dialect as usize].get(sql) {
            return cleaned.clone();
        } else if self.bytes > MAX_CACHED_BYTES {
            *self = Self::default();
        }
        let cleaned = Rc::<str>::from(without_values(sql, dialect));
        self.bytes += sql.len() + cleaned.len() + 64;
        self.cleaned[dialect as usize].insert(sql.into(), cleaned.clone());
        cleaned
    }
}

enum Token {
    /// White space or a comment.
    Space,
    Value,
    Kept,
}

/// Literals become `?`, comments go, white space becomes one space, and an `IN` list becomes `(?)`.
fn without_values(sql: &str, dialect: Dialect) -> String {
    let (mut cleaned, mut rest) = (String::with_capacity(sql.len()), sql);
    // The last two tokens, and where the `IN` list that is being read has its first value.
    let (mut previous, mut list_start) = (["", ""], None);
    while !rest.is_empty() {
        let (token, length) = next_token(rest, dialect);
        let text;
        (text, rest) = rest.split_at(length);
        let follows = |word: &str| previous[1].eq_ignore_ascii_case(word);
        let is_password = follows("BY") && previous[0].eq_ignore_ascii_case("IDENTIFIED");
        let is_truth = ["TRUE", "FALSE"].iter().any(|word| text.eq_ignore_ascii_case(word))
            && !follows("IS")
            && !follows("NOT");
        let text = match token {
            Token::Space => {
                cleaned.extend((!cleaned.is_empty() && !cleaned.ends_with(' ')).then_some(' '));
                continue;
            }
            Token::Kept if !is_password && !is_truth => text,
            _ => "?",
        };
        match (text, list_start) {
            ("(", _) if follows("IN") => list_start = Some(cleaned.len() + 1),
            (")", Some(start)) if follows("?") => {
                cleaned.replace_range(start.., "?");
                list_start = None;
            }
            ("?" | "," | "-", _) => {}
            _ => list_start = None,
        }
        cleaned.push_str(text);
        previous = [previous[1], text];
    }
    cleaned.truncate(cleaned.trim_end().len());
    cleaned
}

/// What `sql` starts with, and its length. Whatever is not closed runs to the end.
fn next_token(sql: &str, dialect: Dialect) -> (Token, usize) {
    let through =
        |from: usize, end: &str| sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len());
    let run = |from: usize, test: fn(char) -> bool| {
        sql[from..].find(|c| !test(c)).map_or(sql.len(), |at| from + at)
    };
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    match sql.as_bytes() {
        [byte, ..] if byte.is_ascii_whitespace() => (Token::Space, 1),
        [b'-', b'-', ..] => (Token::Space, through(0, "\n")),
        [b'#', ..] if dialect == Dialect::Unknown => (Token::Space, through(0, "\n")),
        [b'/', b'*', ..] => {
            // Some databases nest comments, so one that opens another runs to the last end.
            let end = through(2, "*/");
            let last = sql[2..end].contains("/*").then(|| sql.rfind("*/")).flatten();
            (Token::Space, last.map_or(end, |last| end.max(last + 2)))
        }
        [b'\'', ..] => (Token::Value, quoted(sql, b'\'')),
        [b'"', ..] if dialect == Dialect::Unknown => (Token::Value, quoted(sql, b'"')),
        [b'"', ..] => (Token::Kept, through(1, "\"")),
        [b'`', ..] => (Token::Kept, through(1, "`")),
        // A quote inside a bracketed name opens nothing, but inside an array it does.
        [b'[', ..] if has_odd_quotes(sql.split(']').next().unwrap_or(sql)) => (Token::Value, sql.len()),
        [b'q' | b'Q', b'\'', ..] | [b'n' | b'N', b'q' | b'Q', b'\'', ..] => {
            let body = through(0, "'");
            let Some(open) = sql[body..].chars().next() else { return (Token::Value, sql.len()) };
            let close = "[{(<".find(open).map_or(open, |at| b"]})>"[at].into());
            (Token::Value, through(body + open.len_utf8(), &format!("{close}'")))
        }
        [b'n' | b'N' | b'e' | b'E' | b'x' | b'X' | b'b' | b'B', b'\'', ..] => {
            (Token::Value, 1 + quoted(&sql[1..], b'\''))
        }
        [b'$' | b':' | b'?', b'0'..=b'9', ..] => (Token::Kept, run(1, |c| c.is_ascii_digit())),
        [b'$', ..] => match run(1, |c| c.is_alphanumeric() || c == '_') {
            tag if sql[tag..].starts_with('$') => (Token::Value, through(tag + 1, &sql[..=tag])),
            name => (Token::Kept, name),
        },
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let end = run(0, |c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_'));
            let has_signed_exponent = sql[..end].ends_with(['e', 'E']) && sql[end..].starts_with(['+', '-']);
            (Token::Value, if has_signed_exponent { run(end + 1, |c| c.is_ascii_digit()) } else { end })
        }
        _ => (Token::Kept, run(0, is_word).max(sql.ceil_char_boundary(1))),
    }
}

/// A statement of many unclosed brackets is read once for each, so the quick search comes first.
fn has_odd_quotes(text: &str) -> bool {
    text.contains('\'') && text.bytes().fold(false, |is_odd, byte| is_odd ^ (byte == b'\''))
}

/// Databases disagree on whether a backslash escapes a quote, so after one nothing more can be told apart.
fn quoted(sql: &str, quote: u8) -> usize {
    let (bytes, mut from) = (sql.as_bytes(), 1);
    while let Some(at) = bytes[from..].iter().position(|byte| *byte == quote).map(|at| from + at) {
        if bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1 {
            break;
        } else if bytes.get(at + 1) != Some(&quote) {
            return at + 1;
        }
        from = at + 2;
    }
    sql.len()
}

/// A JDBC URL up to its database's name, without credentials or properties.
pub fn database(url: &str) -> String {
    let place = without_properties(url);
    let Some((before, after)) = url.rsplit_once('@') else { return place.into() };
    let driver: String = place.split_inclusive(':').take(2).collect();
    let driver = driver.split('@').next().unwrap_or_default();
    let slashes = if url[driver.len()..].starts_with("//") { "//" } else { "" };
    // Past the first property, the `@` may be in a value, or end a password that looks like properties.
    let after = if before.len() <= place.len() { without_properties(after) } else { "" };
    format!("{driver}{slashes}{after}")
}

/// DB2 and Informix start their properties with a colon.
fn without_properties(url: &str) -> &str {
    match url.find(['?', ';', '(', '=', ',', '"']) {
        Some(end) if url[end..].starts_with('=') => {
            url[..end].rsplit_once([':', '/']).map_or("", |(start, _)| start)
        }
        end => &url[..end.unwrap_or(url.len())],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_become_marks_and_the_rest_stays() {
        for (sql, expected) in [
            (
                "SELECT a1, t2.b FROM t2 WHERE c = 'it''s' AND d > -1.5e-3",
                "SELECT a1, t2.b FROM t2 WHERE c = ? AND d > -?",
            ),
            (
                " select *\n\tfrom \"T 1\" /* by 7 */ where x in (1, -2,'c') -- me\n",
                "select * from \"T 1\" where x in (?)",
            ),
            ("a IN (?, ?) AND b IN (SELECT 1) AND f(1, 2)", "a IN (?) AND b IN (SELECT ?) AND f(?, ?)"),
            (
                "VALUES (0xFF, X'AB', N'é', $1, :2, $$a'b$$, $t$ $$ $t$, q'[it's]', .5)",
                "VALUES (?, ?, ?, $1, :2, ?, ?, ?, ?)",
            ),
            (
                "SET a = true WHERE b IS NOT TRUE AND v$lock.c::int = 1",
                "SET a = ? WHERE b IS NOT TRUE AND v$lock.c::int = ?",
            ),
            ("CREATE USER me IDENTIFIED BY hunter2", "CREATE USER me IDENTIFIED BY ?"),
            (r"a = 'it\'s secret' AND b = 'c'", "a = ?"),
            (r"a = 'C:\\' AND b = 'cut sho", "a = ? AND b = ?"),
        ] {
            assert_eq!(without_values(sql, Dialect::Standard), expected);
        }
        assert_eq!(
            without_values("SELECT `a` WHERE b = \"secret\" # it's\n", Dialect::Unknown),
            "SELECT `a` WHERE b = ?"
        );
    }

    #[test]
    fn no_value_leaks_whatever_it_holds() {
        let mut random = fastrand::Rng::with_seed(6);
        let marks = [
            "'", "\\", "\"", "--", "/*", "*/", "$$", "#", "[", "]", "`", "\n", "é", " ", "SECRET", "q'", "1e",
        ];
        for _ in 0..20_000 {
            let backslashes = random.bool();
            let mut literal = || {
                let value: String =
                    (0..random.usize(..6)).map(|_| marks[random.usize(..marks.len())]).collect();
                if backslashes {
                    value.replace('\\', "\\\\").replace('\'', "\\'")
                } else {
                    value.replace('\'', "''")
                }
            };
            let sql = format!(
                "SELECT a FROM t WHERE b = '{}' AND c = ARRAY['{}', '{}']",
                literal(),
                literal(),
                literal()
            );
            let cut = &sql[..sql.floor_char_boundary(random.usize(..2 * sql.len()))];
            for dialect in [Dialect::Standard, Dialect::Unknown] {
                assert!(!without_values(cut, dialect).contains("SECRET"), "{cut}");
            }
            // No text at all makes it panic.
            let noise: String = (0..8).map(|_| marks[random.usize(..marks.len())]).collect();
            without_values(&noise, Dialect::Standard);
        }
    }

    #[test]
    fn a_url_keeps_its_place_and_loses_its_secrets() {
        for (url, expected) in [
            ("jdbc:h2:mem:shop;PASSWORD=secret", "jdbc:h2:mem:shop"),
            ("jdbc:postgresql://db:5432/shop?user=me&password=secret", "jdbc:postgresql://db:5432/shop"),
            ("jdbc:mysql://me:secret@db/shop?ssl=true", "jdbc:mysql://db/shop"),
            ("jdbc:mysql://me:sec;ret@db/shop", "jdbc:mysql://"),
            ("jdbc:oracle:thin:me/secret@//db:1521/shop", "jdbc:oracle://db:1521/shop"),
            ("jdbc:db2://db:50000/shop:password=secret;", "jdbc:db2://db:50000/shop"),
            ("jdbc:sqlserver://db:1433;password=p@secret", "jdbc:sqlserver://"),
        ] {
            assert_eq!(database(url), expected);
        }
    }
}
