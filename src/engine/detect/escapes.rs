//! Markdown's backslashes, which converters put before every `_` and a reader never sees.

use crate::{
    detect::{Masked, Piece},
    text::Span,
};

/// Not `|`, which would then divide a table's cell, nor `\`, which paths have in pairs.
const ESCAPED: &str = "_*#!-.+[]()<>{}~`&$@=%^";

/// A text as it is shown, with the way back.
pub struct Unescaped<'a> {
    written: &'a str,
    shown: Option<Masked>,
}

impl<'a> Unescaped<'a> {
    pub fn new(written: &'a str) -> Self {
        let backslashes = written.match_indices('\\').map(|(at, _)| Span::new(at, at + 1));
        let escapes =
            backslashes.filter(|at| written[at.end..].starts_with(|c| ESCAPED.contains(c)));
        let mut cuts = escapes.map(|span| Piece { span, placeholder: String::new() }).peekable();
        Self { written, shown: cuts.peek().is_some().then(|| Masked::new(written, cuts)) }
    }

    pub fn text(&self) -> &str {
        self.shown.as_ref().map_or(self.written, |shown| &shown.text)
    }

    pub fn differs(&self) -> bool {
        self.shown.is_some()
    }

    pub fn original(&self, span: Span) -> Span {
        self.shown.as_ref().map_or(span, |shown| shown.original(span))
    }
}
