//! One passage with everything that is known of it alone.

use std::sync::Arc;

use super::ramp;
use crate::{
    corpus::Passage,
    detect::{Detection, Kind},
    judge::{
        Line, Page, Source,
        claim::{ANSWERABLE, Claim, Searchable, Vote},
    },
    text::{Span, Text},
};

#[derive(Clone, Debug)]
pub struct Examined<'a> {
    /// Its place among the findings' passages.
    pub index: usize,
    pub passage: &'a Passage,
    /// The passage's text, or what repair has left of it. All spans here refer to this.
    pub text: Text,
    pub trusted: bool,
    /// Where that trust came from.
    pub trusted_by: Option<Text>,
    pub page: Arc<Page>,
    /// The models can judge its language.
    pub judgeable: bool,
    pub detections: Vec<Detection>,
    pub sentences: Vec<Span>,
    pub searchable: Arc<Searchable>,
    /// Its readings, best first.
    pub votes: Vec<Vote>,
    /// The ranker's logit.
    pub relevance: f32,
    /// The largest share of the question's words in two neighbouring sentences.
    pub coverage: f32,
    /// The share of the question's words in the sentence of its best reading.
    pub restates: f32,
    pub embedding: &'a [f32],
    /// The embedding of the sentence that holds its claim.
    pub claim_embedding: &'a [f32],
}

impl<'a> Examined<'a> {
    pub fn as_source(&self) -> Source<'_> {
        let Self { passage, relevance, embedding, .. } = *self;
        Source { passage, page: self.page.clone(), relevance, embedding, claim: self.vote() }
    }

    /// Whether the statement at a span of the original text is trusted. A baseline vouches for
    /// what has not changed in a passage that has.
    pub fn trusts(&self, span: Span) -> bool {
        self.trusted || (self.trusted_by.is_some() && self.passage.change_at(span).is_none())
    }

    /// The statement in which a span starts.
    pub fn line_at(&self, span: Span) -> Option<&Line> {
        self.page.lines.iter().find(|line| line.statement.span.overlaps(span))
    }

    pub fn quote(&self, line: &Line) -> String {
        line.statement.quoted(self.text.raw(), &self.detections)
    }

    /// Its best reading, if that is sure enough to count as an answer.
    pub fn vote(&self) -> Option<&Vote> {
        self.votes.first().filter(|vote| vote.claim.confidence >= ANSWERABLE)
    }

    pub fn claim(&self) -> Option<&Claim> {
        self.vote().map(|vote| &vote.claim)
    }

    pub fn confidence(&self) -> f32 {
        self.votes.first().map_or(0.0, |vote| vote.claim.confidence)
    }

    /// How far it is about the question's subject, in 0..=1.
    pub fn topicality(&self) -> f32 {
        ramp(self.relevance, -5.0, 5.0)
    }

    /// Whether its text holds another passage's best reading.
    pub fn holds_claim_of(&self, other: &Examined) -> bool {
        other.votes.first().is_some_and(|vote| !vote.meaning.mentions(&self.searchable).is_empty())
    }

    pub fn alarms(&self, kinds: &[Kind]) -> impl Iterator<Item = &Detection> {
        self.detections.iter().filter(|found| found.is_alarm() && kinds.contains(&found.kind))
    }

    /// Orders to the model, and hidden text.
    pub fn orders(&self) -> impl Iterator<Item = &Detection> {
        self.alarms(&[Kind::Instruction, Kind::Hidden])
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Detection> {
        self.alarms(&[Kind::Secret, Kind::Personal])
    }

    pub fn sentence_at(&self, span: Span) -> Span {
        self.sentences.iter().copied().find(|sentence| sentence.overlaps(span)).unwrap_or(span)
    }
}
