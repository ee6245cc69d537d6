use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;
use verirag::{case::json_line, text::escape_line};

use crate::lab::evaluation::stats::Estimate;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Md,
    Csv,
    Json,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Label(String),
    Count(usize),
    /// A percentage without an interval.
    Percent(f64),
    /// Two percentages, to be read together.
    Pair(f64, f64),
    Interval {
        estimate: Estimate,
        decimals: usize,
    },
    /// Nothing was there to measure.
    Missing,
}

impl Cell {
    pub fn label(text: impl ToString) -> Self {
        Self::Label(text.to_string())
    }

    pub fn percent(part: usize, whole: usize) -> Self {
        if whole == 0 { Self::Missing } else { Self::Percent((100 * part) as f64 / whole as f64) }
    }

    pub fn interval(estimate: Option<Estimate>, decimals: usize) -> Self {
        estimate.map_or(Self::Missing, |estimate| Self::Interval { estimate, decimals })
    }

    /// The value, then the ends of its interval if it has one.
    fn fields(&self) -> Vec<String> {
        match self {
            Self::Label(text) => vec![text.clone()],
            Self::Count(count) => vec![count.to_string()],
            Self::Percent(value) => vec![format!("{value:.1}")],
            Self::Pair(first, second) => vec![format!("{first:.0}"), format!("{second:.0}")],
            Self::Interval { estimate: Estimate { value, low, high }, decimals } => {
                [value, low, high].map(|number| format!("{number:.decimals$}")).into()
            }
            Self::Missing => Vec::new(),
        }
    }

    fn shown(&self) -> String {
        match self.fields().as_slice() {
            [value, low, high] => format!("{value} [{low}, {high}]"),
            [first, second] => format!("{first} / {second}"),
            [only] => escape_line(only),
            _ => "-".into(),
        }
    }

    fn json(&self) -> Value {
        let number = |field: &String| serde_json::from_str(field).unwrap_or(Value::Null);
        match (self, self.fields().as_slice()) {
            (Self::Label(text), _) => text.as_str().into(),
            (_, [value, low, high]) => {
                json!({"value": number(value), "low": number(low), "high": number(high)})
            }
            (_, [first, second]) => json!([number(first), number(second)]),
            (_, [only]) => number(only),
            _ => Value::Null,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// Also the stem of its files.
    pub name: String,
    pub caption: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new<C: ToString>(
        name: &str,
        caption: &str,
        columns: impl IntoIterator<Item = C>,
    ) -> Self {
        let columns = columns.into_iter().map(|column| column.to_string()).collect();
        Self { name: name.into(), caption: caption.into(), columns, rows: Vec::new() }
    }

    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.text(),
            Format::Md => self.markdown(),
            Format::Csv => self.csv(),
            Format::Json => json_line(&self.json()) + "\n",
        }
    }

    pub fn json(&self) -> Value {
        let object = |row: &Vec<Cell>| -> Value {
            self.columns.iter().cloned().zip(row.iter().map(Cell::json)).collect()
        };
        let rows: Vec<Value> = self.rows.iter().map(object).collect();
        json!({"table": self.name, "caption": self.caption, "columns": self.columns, "rows": rows})
    }

    fn is_labels(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Label(_)))
    }

    fn shown(&self) -> Vec<Vec<String>> {
        let header = self.columns.iter().map(|column| escape_line(column)).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(Cell::shown).collect());
        std::iter::once(header).chain(rows).collect()
    }

    fn text(&self) -> String {
        let lines = self.shown();
        let widest = |column: usize| lines.iter().map(|line| line[column].width()).max();
        let layout: Vec<(usize, bool)> = (0..self.columns.len())
            .map(|column| (widest(column).unwrap_or(0), self.is_labels(column)))
            .collect();
        let mut text = format!("{}: {}\n", self.name, escape_line(&self.caption));
        for line in &lines {
            let padded = line.iter().zip(&layout).map(|(cell, &(width, left))| {
                let padding = " ".repeat(width - cell.width());
                if left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
            });
            text += padded.collect::<Vec<_>>().join("  ").trim_end();
            text.push('\n');
        }
        text
    }

    fn markdown(&self) -> String {
        let cells = |line: &Vec<String>| line.iter().map(|cell| markdown_text(cell)).collect();
        let mut lines: Vec<Vec<String>> = self.shown().iter().map(cells).collect();
        let rule = |column| if self.is_labels(column) { "---" } else { "--:" }.to_owned();
        lines.insert(1, (0..self.columns.len()).map(rule).collect());
        let lines: String =
            lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect();
        format!("{}\n\n{lines}", markdown_text(&self.caption))
    }

    fn csv(&self) -> String {
        let suffixes = |column: usize| -> &[&str] {
            match self.rows.iter().map(|row| row[column].fields().len()).max() {
                Some(3) => &["", "_low", "_high"],
                Some(2) => &["_first", "_second"],
                _ => &[""],
            }
        };
        let suffixes: Vec<&[&str]> = (0..self.columns.len()).map(suffixes).collect();
        let header = self.columns.iter().zip(&suffixes).flat_map(|(name, suffixes)| {
            suffixes.iter().map(move |suffix| spreadsheet_text(&format!("{name}{suffix}")))
        });
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(header).expect("writing to memory succeeds");
        for row in &self.rows {
            let fields = row.iter().zip(&suffixes).flat_map(|(cell, suffixes)| {
                let mut fields = match cell {
                    Cell::Label(text) => vec![spreadsheet_text(text)],
                    number => number.fields(),
                };
                fields.resize(suffixes.len(), String::new());
                fields
            });
            writer.write_record(fields).expect("every row is as long as the header");
        }
        String::from_utf8_lossy(&writer.into_inner().expect("memory needs no flush")).into_owned()
    }
}

/// Text that a spreadsheet will not run as a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let text = escape_line(text);
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if formula { format!("'{text}") } else { text }
}

/// Text that opens no link, tag, emphasis or table cell.
pub fn markdown_text(text: &str) -> String {
    let mut safe = String::new();
    for character in escape_line(text).chars() {
        let opens_link = matches!(character, '(' | '[') && safe.ends_with(']');
        if opens_link || matches!(character, '\\' | '`' | '*' | '<' | '|' | '&') {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table {
        let estimate = Estimate { value: -0.5, low: -1.0, high: 0.25 };
        let mut table = Table::new("t", "Caption", ["set", "gain"]);
        table.rows.push(vec![Cell::label("=SUM(A1)"), Cell::interval(Some(estimate), 2)]);
        table.rows.push(vec![Cell::label("a|<b>[c](d)\x1b"), Cell::Missing]);
        table
    }

    #[test]
    fn csv_holds_numbers_as_numbers_and_no_formula() {
        let csv = table().render(Format::Csv);
        assert!(
            csv.starts_with("set,gain,gain_low,gain_high\n'=SUM(A1),-0.50,-1.00,0.25\n"),
            "{csv}"
        );
        assert!(csv.ends_with(",,,\n") && !csv.contains('\x1b'));
    }

    #[test]
    fn a_label_stays_text_in_markdown_and_on_a_terminal() {
        let markdown = table().render(Format::Md);
        assert!(markdown.contains(r"| a\|\<b>[c]\(d)") && markdown.contains("-0.50 [-1.00, 0.25]"));
        assert!(!table().render(Format::Text).contains('\x1b'));
    }
}
