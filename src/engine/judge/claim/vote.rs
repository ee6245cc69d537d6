//! From what the reader and ranker say of one passage to its claims.

use serde::{Deserialize, Serialize};

use super::{Expects, Meaning, Question, atom::atoms, figure::is_ordinal};
use crate::{
    models::Reading,
    text::{Span, Text, content_stems, rows_as_sentences, without_table_tags, word_spans, words},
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
    /// By how much the reader prefers it to "no answer here"; 0 for a whole sentence.
    pub margin: f32,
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
            let span = with_whole_figures(text.raw(), sentence, span);
            let span = with_whole_compounds(text.raw(), span);
            let span = with_comparative(text.raw(), sentence, span);
            let said = one_line(text, span);
            let meaning = Meaning::of(question, said.raw());
            // The reader's "no answer" is too ready to reject a paraphrase, so it counts little
            // beside the ranker and the span's lead over the other spans.
            let log_odds = 0.1 * candidate.margin
                + 0.25 * relevance
                + candidate.share.max(1e-6).ln()
                + fitness(question, said.raw(), &meaning)
                - 1.0;
            let confidence = logistic(log_odds);
            let claim = Claim { text: said, span, sentence, confidence };
            votes.push(Vote { claim, meaning, margin: candidate.margin });
        }
        votes.sort_by(|a, b| b.claim.confidence.total_cmp(&a.claim.confidence));
        votes
    }

    /// A whole sentence as the answer.
    pub fn from_sentence(question: &Question, text: &Text, sentence: Span, relevance: f32) -> Vote {
        let span = tidy(text.raw(), sentence);
        let said = one_line(text, span);
        let meaning = Meaning::of(question, said.raw());
        let confidence = logistic(0.4 * relevance - 0.5);
        Vote { claim: Claim { text: said, span, sentence, confidence }, meaning, margin: 0.0 }
    }
}

/// The span without the punctuation and Markdown at its ends.
fn tidy(text: &str, span: Span) -> Span {
    let edge = |c: char| c.is_whitespace() || "*_`\"“”,;:|#>".contains(c);
    let inner = &rows_as_sentences(span.of(text));
    let rest = inner.strip_prefix("- ").unwrap_or(inner).trim_start_matches(edge);
    let start = span.start + inner.len() - rest.len();
    Span::new(start, start + rest.trim_end_matches(|c| edge(c) || c == '.').len())
}

fn one_line(text: &Text, span: Span) -> Text {
    without_table_tags(span.of(text.raw())).split_whitespace().collect::<Vec<_>>().join(" ").into()
}

/// Widens "five" to "five years", and "2,000" to "$2,000".
fn with_whole_figures(text: &str, sentence: Span, span: Span) -> Span {
    let figures = atoms(sentence.of(text)).into_iter().filter(|(atom, _)| atom.is_figure());
    let places =
        figures.map(|(_, at)| Span::new(sentence.start + at.start, sentence.start + at.end));
    let cut = places.filter(|figure| figure.overlaps(span));
    cut.fold(span, |span, figure| Span::new(span.start.min(figure.start), span.end.max(figure.end)))
}

/// Widens "call lead" to "on-call lead".
pub fn with_whole_compounds(text: &str, span: Span) -> Span {
    let before = Span::new(0, span.start).of(text);
    let joined = before.strip_suffix('-').filter(|it| it.ends_with(char::is_alphabetic));
    let start = joined.map_or(span.start, |it| it.trim_end_matches(char::is_alphabetic).len());
    Span::new(start, span.end)
}

/// Widens "than a third" to "more than a third".
fn with_comparative(text: &str, sentence: Span, span: Span) -> Span {
    if !span.of(text).starts_with("than ") {
        return span;
    }
    let before = word_spans(Span::new(sentence.start, span.start).of(text)).last();
    before.map_or(span, |word| Span::new(sentence.start + word.start, span.end))
}

/// Log-odds for or against an answer, by whether it is the kind of thing that was asked for.
fn fitness(question: &Question, answer: &str, meaning: &Meaning) -> f32 {
    let stems = content_stems(answer);
    if question.offers_choice() {
        let named = stems.iter().filter(|stem| question.alternatives.contains(stem)).count();
        return if named > 0 && 2 * named >= stems.len() { 1.0 } else { -2.0 };
    }
    let of_its_kind =
        stems.len() > 1 && question.kind.as_ref().is_some_and(|kind| stems.contains(kind));
    let misfit = match question.expects {
        Expects::Quantity if question.counts && words(answer).iter().any(|w| is_ordinal(w)) => true,
        Expects::Quantity | Expects::Time => !meaning.has_figure(),
        _ => meaning.repeats_question && !of_its_kind,
    };
    f32::from(of_its_kind) - 2.0 * f32::from(misfit)
}
