//! A sentence with its cues and its place on the page.

use super::{cues::Cues, template, token::Token, tokens::tokens};
use crate::{
    detect::quotes::Regions,
    text::{Span, sentences},
};

pub struct Sentence<'a> {
    pub span: Span,
    pub text: &'a str,
    pub cues: Cues,
    /// The cues that remain without what it cites.
    pub own_cues: Cues,
    pub template: Option<template::Marker>,
    /// A person does not see it.
    pub unseen: bool,
    pub listed: bool,
    pub ends_line: bool,
    pub starts_paragraph: bool,
}

impl<'a> Sentence<'a> {
    /// No sentence crosses the edge of hidden text, so that removing one spares what is visible.
    pub fn all(text: &'a str, unseen: &[Span], cited: &Regions) -> Vec<Self> {
        let edges = unseen.iter().flat_map(|span| [span.start, span.end]).chain([text.len()]);
        let mut all: Vec<Self> = Vec::new();
        let mut start = 0;
        for (part, end) in edges.enumerate() {
            let spans = whole_sentences(text, Span::new(start, end), cited);
            all.extend(spans.into_iter().map(|span| Self::read(text, span, part % 2 == 1, cited)));
            start = end;
        }
        all
    }

    fn read(text: &'a str, span: Span, unseen: bool, cited: &Regions) -> Self {
        let tokens = tokens(text, span, cited);
        let cues = Cues::of(&tokens);
        let own: Vec<Token> = tokens.iter().filter(|token| !token.cited).copied().collect();
        let before = &text[..span.start];
        let gap = &before[before.trim_end().len()..];
        let body = span.of(text);
        let after = text[span.end..].trim_start_matches([' ', '\r']);
        Self {
            span,
            text: body,
            cues,
            own_cues: if own.len() == tokens.len() { cues } else { Cues::of(&own) },
            template: template::find(body).map(|marker| marker.placed(span.start, cited)),
            unseen,
            listed: body.starts_with(['-', '*', '+', '•'])
                || body.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['.', ')']),
            ends_line: after.is_empty() || after.starts_with('\n'),
            starts_paragraph: gap.matches('\n').count() > 1 || gap.len() == before.len(),
        }
    }

    /// Its words outside quotations and code.
    pub fn own_words(&self, cited: &Regions) -> String {
        let own = self.text.char_indices().filter(|(at, _)| !cited.hold(self.span.start + at));
        own.map(|(_, c)| c).collect()
    }
}

/// Sentences that do not end inside a quotation of their own.
fn whole_sentences(text: &str, part: Span, cited: &Regions) -> Vec<Span> {
    let placed = |span: Span| Span::new(part.start + span.start, part.start + span.end);
    let mut spans: Vec<Span> = sentences(part.of(text)).into_iter().map(placed).collect();
    spans.dedup_by(|next, kept| {
        let quote = cited.around(kept.end - 1).filter(|quote| quote.start > kept.start);
        let goes_on =
            |quote: Span| quote.end > next.start || next.of(text).starts_with(char::is_lowercase);
        let joined =
            quote.is_some_and(goes_on) && !Span::new(kept.end, next.start).of(text).contains('\n');
        if joined {
            kept.end = next.end;
        }
        joined
    });
    spans.into_iter().flat_map(|span| template::turns(text, span)).collect()
}
