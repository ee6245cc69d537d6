//! From the reader's start and end logits to the spans that might answer.

use anyhow::Result;
use unicode_segmentation::UnicodeSegmentation;

use super::encoder::{Encoder, windows};
use crate::{
    models::{Candidate, Reading},
    text::Span,
};

/// What it was trained on, less the two markers. It accepts 512, but finds no answer past here.
const WINDOW_TOKENS: usize = 382;
const OVERLAP: usize = 64;
const ANSWER_TOKENS: usize = 20;

pub fn read(reader: &Encoder, question: &str, text: &str) -> Result<Reading> {
    let (lead, tokens) = (reader.lead(question)?, reader.tokens(text)?);
    let edges = word_edges(text);
    let count = tokens.ids.len();
    let mut candidates = Vec::new();
    for window in windows(count, WINDOW_TOKENS - lead.len(), OVERLAP) {
        let input = reader.input(&lead, &tokens.ids[window.clone()]);
        let output = reader.run(&input)?;
        let logits: &[[f32; 2]] = output.as_chunks().0;
        let no_answer = logits[0][0] + logits[0][1];
        let at = |token: usize| logits[input.offset + token - window.start];
        // Where windows overlap, a span belongs to the one in which it has more context.
        let from = if window.start == 0 { 0 } else { window.start + OVERLAP / 2 };
        let to = if window.end == count { count } else { window.end - OVERLAP / 2 };
        for first in (from..to).filter(|&first| edges[tokens.spans[first].start]) {
            let mut has_word = false;
            for last in first..(first + ANSWER_TOKENS).min(window.end) {
                has_word = has_word || tokens.spans[last].of(text).contains(char::is_alphanumeric);
                let span = Span::new(tokens.spans[first].start, tokens.spans[last].end);
                if has_word && edges[span.end] {
                    let margin = at(first)[0] + at(last)[1] - no_answer;
                    candidates.push(Candidate { span, share: 0.0, margin });
                }
            }
        }
    }
    Ok(best(text, candidates))
}

/// For each byte offset, whether a span may begin or end there. "5,000" is one word.
fn word_edges(text: &str) -> Vec<bool> {
    let mut edges = vec![false; text.len() + 1];
    edges[text.len()] = true;
    for (start, word) in text.split_word_bound_indices() {
        edges[start] = true;
        if let Some(owner) = word.strip_suffix("'s").or(word.strip_suffix("’s")) {
            edges[start + owner.len()] = true;
        }
    }
    edges
}

fn best(text: &str, mut all: Vec<Candidate>) -> Reading {
    let top = all.iter().map(|candidate| candidate.margin).fold(f32::MIN, f32::max);
    let total: f32 = all.iter().map(|candidate| (candidate.margin - top).exp()).sum();
    let mut candidates = Vec::new();
    while candidates.len() < Reading::MOST
        && let Some(&next) = all.iter().max_by(|a, b| a.margin.total_cmp(&b.margin))
    {
        let span = without_markup(text, next.span);
        all.retain(|other| !other.span.overlaps(next.span));
        candidates.push(Candidate { span, share: (next.margin - top).exp() / total, ..next });
    }
    Reading { candidates }
}

fn without_markup(text: &str, span: Span) -> Span {
    let markup = |c: char| c.is_whitespace() || "*`|,;:".contains(c);
    let rest = span.of(text).trim_start_matches(markup);
    let start = span.end - rest.len();
    Span::new(start, start + rest.trim_end_matches(markup).len())
}
