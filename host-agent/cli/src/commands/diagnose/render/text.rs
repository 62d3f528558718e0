//! Lines and tables in which the application's text cannot drive the terminal or forge a line.

use std::fmt::{self, Display, Write};

use sandweft_model::problem::Printable;

/// One long cell sticks out, rather than pushing a whole column off the screen.
const MAX_COLUMN_WIDTH: usize = 70;
const MAX_INLINE_VALUE: usize = 100;

/// The only way in is through methods that spell out control characters.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.0, "{}", Printable(&line.to_string()));
    }

    /// A copy of an object, indented: on one line if it is short.
    pub fn value(&mut self, value: &serde_json::Value) {
        let inline = Some(value.to_string()).filter(|inline| inline.len() <= MAX_INLINE_VALUE);
        inline
            .unwrap_or_else(|| format!("{value:#}"))
            .lines()
            .for_each(|line| self.line(format_args!("  {line}")));
    }

    pub fn table<const COLUMNS: usize>(
        &mut self,
        headings: [&str; COLUMNS],
        rows: impl IntoIterator<Item = [impl Display; COLUMNS]>,
    ) {
        let cells = rows.into_iter().map(|row| row.map(|cell| Printable(&cell.to_string()).to_string()));
        let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(cells).collect();
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
            let lengths = rows.iter().map(|row| row[column].chars().count());
            lengths.filter(|&length| length <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
        });
        for row in &rows {
            let padded: String =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            self.line(padded.trim_end());
        }
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Text;

    #[test]
    fn columns_line_up_around_escaped_text() {
        let mut text = Text::default();
        text.table(["KEY", "VALUE"], [["a\nb", "\x1b[2J"], ["c", "d"]]);
        assert_eq!(text.to_string(), "KEY   VALUE\na\\nb  \\u{1b}[2J\nc     d\n");
    }
}
