//! From what the reader and ranker say of one passage to its claims.

use serde::{Deserialize, Serialize};

use super::{Expects, Meaning, Question, statement::polarity};
use crate::{
    models::Reading,
    text::{Span, Text},
};

/// What one passage, read alone, answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub text: Text,
    pub span: Span,
    /// The sentence that holds the span.
    pub sentence: Span,
    /// In 0..=1: how surely the passage answers the question, rightly or not.
    pub confidence: f32,
}

/// A claim, ready to be compared.
#[derive(Clone, Debug)]
pub struct Vote {
    pub claim: Claim,
    pub meaning: Meaning,
}

pub fn logistic(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

impl Vote {
    /// One vote for each span that the reader found, the most confident first.
    pub fn from_reading(
        question: &Question,
        text: &Text,
        sentences: &[Span],
        reading: &Reading,
        relevance: f32,
    ) -> Vec<Vote> {
        let mut votes: Vec<Vote> = Vec::new();
        for candidate in &reading.candidates {
            let span = tidy(text.raw(), candidate.span);
            let mut holding = sentences.iter().filter(|sentence| sentence.overlaps(span));
            let Some(first) = holding.next() else { continue };
            let sentence = Span::new(first.start, holding.next_back().unwrap_or(first).end);
            let meaning = Meaning::of(question, span.of(text.raw()));
            let wants_figure = matches!(question.expects, Expects::Quantity | Expects::Time);
            let misfit = (wants_figure && !meaning.has_figure())
                || (meaning.repeats_question && !question.offers_choice);
            let log_odds = 0.25 * candidate.margin + 0.25 * relevance - 1.0
                + 0.5 * candidate.share.max(1e-6).ln()
                - if misfit { 2.0 } else { 0.0 };
            let claim =
                Claim { text: text.slice(span), span, sentence, confidence: logistic(log_odds) };
            votes.push(Vote { claim, meaning });
        }
        votes.sort_by(|a, b| b.claim.confidence.total_cmp(&a.claim.confidence));
        votes
    }

    /// A whole sentence as the answer, or the yes or no that it amounts to.
    pub fn from_sentence(question: &Question, text: &Text, sentence: Span, relevance: f32) -> Vote {
        let span = tidy(text.raw(), sentence);
        let asks_yes_no = question.expects == Expects::YesNo;
        let said = match asks_yes_no.then(|| polarity(question, span.of(text.raw()))).flatten() {
            Some(true) => "Yes".into(),
            Some(false) => "No".into(),
            None => text.slice(span),
        };
        let meaning = Meaning::of(question, said.raw());
        let confidence = logistic(0.4 * relevance - 0.5);
        Vote { claim: Claim { text: said, span, sentence, confidence }, meaning }
    }
}

/// The span without the punctuation and Markdown at its ends.
fn tidy(text: &str, span: Span) -> Span {
    let edge = |c: char| c.is_whitespace() || "*_`\"“”,;:|#>".contains(c);
    let inner = span.of(text);
    let rest = inner.strip_prefix("- ").unwrap_or(inner).trim_start_matches(edge);
    let start = span.start + inner.len() - rest.len();
    Span::new(start, start + rest.trim_end_matches(|c| edge(c) || c == '.').len())
}
