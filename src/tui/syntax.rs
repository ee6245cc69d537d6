//! Markdown and JSON colours. Parsing is slow enough to belong in the background.

use std::sync::LazyLock;

use ratatui::style::Style;
use syntect::{
    easy::ScopeRangeIterator,
    parsing::{ParseState, ScopeStack, SyntaxSet},
    util::LinesWithEndings,
};
use verirag::{corpus::Passage, text::Span};

use super::Theme;

/// Longer passages stay plain: the grammars backtrack, and an attacker chooses the text.
const LONGEST: usize = 8_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Heading,
    Strong,
    Literal,
    Link,
    Markup,
}

/// The innermost scope with one of these prefixes decides.
const SCOPES: [(&str, Token); 12] = [
    ("punctuation", Token::Markup),
    ("comment", Token::Markup),
    ("entity.name.tag", Token::Markup),
    ("meta.structure.dictionary.key", Token::Heading),
    ("markup.heading", Token::Heading),
    ("markup.bold", Token::Strong),
    ("markup.underline.link", Token::Link),
    ("markup.raw", Token::Literal),
    ("string", Token::Literal),
    ("constant.numeric", Token::Link),
    ("constant.language", Token::Link),
    ("markup.italic", Token::Strong),
];

impl Token {
    pub fn style(self, theme: &Theme) -> Style {
        match self {
            Self::Heading => theme.heading,
            Self::Strong => theme.strong,
            Self::Literal => theme.literal,
            Self::Link => theme.link,
            Self::Markup => theme.markup,
        }
    }
}

pub fn tokens(passage: &Passage) -> Vec<(Span, Token)> {
    let text = passage.text.raw();
    let is_json = text.trim_start().starts_with(['{', '[']) && text.contains("\":");
    let has_markup = text.contains(['#', '*', '`', '[', '<', '|', '>']);
    if text.len() > LONGEST || !(is_json || has_markup) {
        return Vec::new();
    }
    parse(text, if is_json { "json" } else { "md" }).unwrap_or_default()
}

fn parse(text: &str, extension: &str) -> Option<Vec<(Span, Token)>> {
    static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);
    let mut parser = ParseState::new(SYNTAXES.find_syntax_by_extension(extension)?);
    let (mut stack, mut found, mut offset) = (ScopeStack::new(), Vec::new(), 0);
    for line in LinesWithEndings::from(text) {
        let steps = parser.parse_line(line, &SYNTAXES).ok()?;
        for (range, step) in ScopeRangeIterator::new(&steps, line) {
            stack.apply(step).ok()?;
            let token = stack.as_slice().iter().rev().find_map(|scope| {
                let name = scope.build_string();
                SCOPES.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, token)| token)
            });
            let span = Span::new(offset + range.start, offset + range.end);
            found.extend(token.filter(|_| !range.is_empty()).map(|token| (span, token)));
        }
        offset += line.len();
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_and_json_are_told_apart() {
        for (text, part, token) in [
            ("Intro\n\n## Refunds\nUse `form 7`.", "Refunds", Token::Heading),
            ("Use `form 7`.", "form 7", Token::Literal),
            (r#"{"days": "thirty"}"#, "thirty", Token::Literal),
        ] {
            let found = tokens(&Passage::new("a", "a.md", text));
            assert!(found.iter().any(|&(span, it)| (span.of(text), it) == (part, token)), "{text}");
        }
    }
}
