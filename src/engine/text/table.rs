//! HTML tables, which Markdown files hold as they were written.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

/// The text with each row of a table as a sentence: `cell: cell .`
pub fn rows_as_sentences(text: &str) -> Cow<'_, str> {
    rewritten(text, "", ":", ".")
}

/// The text with each row of a table on a line, as in Markdown: `| cell | cell`
pub fn rows_with_bars(text: &str) -> Cow<'_, str> {
    rewritten(text, "|", "|", " \n ")
}

/// Byte for byte as long. A tag with attributes stays, since those can hide text.
fn rewritten<'a>(text: &'a str, start: &str, between: &str, end: &str) -> Cow<'a, str> {
    static TAGS: LazyLock<Regex> = LazyLock::new(|| {
        let between = r"(?<between></t[dh]>\s*<t[dh]>)";
        let end = r"(?<end></t[dh]>\s*</tr>)";
        Regex::new(&format!(
            r"{between}|{end}|(?<start><t[dh]>)|<tr>\s*|</?(?:table|thead|tbody|t[rdh])>"
        ))
        .expect("a valid pattern")
    });
    TAGS.replace_all(text, |tags: &Captures| {
        let width = tags[0].len();
        match (tags.name("start"), tags.name("between"), tags.name("end")) {
            (Some(_), ..) => format!("{start:<width$}"),
            (_, Some(_), _) => format!("{between:<width$}"),
            (.., Some(_)) => format!("{end:>width$}"),
            _ => " ".repeat(width),
        }
    })
}

/// A quotation from a text, without the tags of any table in it.
pub fn without_table_tags(quotation: &str) -> Cow<'_, str> {
    match rows_as_sentences(quotation) {
        Cow::Owned(rows) => {
            rows.split_whitespace().collect::<Vec<_>>().join(" ").replace(" .", ".").into()
        }
        unchanged => unchanged,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::sentences;

    #[test]
    fn each_row_is_one_sentence() {
        let text = "<tr>\n  <td>Leeds</td>\n  <td>9 May</td>\n</tr>\n<tr><td>York</td><td>2 June</td></tr>";
        let rows: Vec<_> =
            sentences(text).iter().map(|row| without_table_tags(row.of(text))).collect();
        assert_eq!(rows, ["Leeds: 9 May.", "York: 2 June."]);
    }
}
