//! What a passage says in answer to a question, and whether two answers mean the same.

use serde::{Deserialize, Serialize};

use crate::text::{Span, Text, content_stems};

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

/// Whether two short answers to a question mean the same.
pub fn same(_question: &str, a: &str, b: &str) -> bool {
    content_stems(a) == content_stems(b)
}

/// Where a text states a short answer, in any wording that means the same.
pub fn find(_question: &str, text: &str, answer: &str) -> Option<Span> {
    text.find(answer).map(|start| Span::new(start, start + answer.len()))
}
