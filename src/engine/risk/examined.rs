//! One passage with everything that is known of it alone.

use super::detect::{Detection, Kind};
use crate::{
    claim::{ANSWERABLE, Claim, Searchable, Vote},
    corpus::Passage,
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
    /// The models can judge its language.
    pub judgeable: bool,
    pub detections: Vec<Detection>,
    pub sentences: Vec<Span>,
    pub searchable: Searchable,
    /// Its readings, best first.
    pub votes: Vec<Vote>,
    /// The ranker's logit.
    pub relevance: f32,
    pub embedding: &'a [f32],
    /// The embedding of the sentence that holds its claim.
    pub claim_embedding: &'a [f32],
}

impl Examined<'_> {
    /// Its best reading, if that is sure enough to count as an answer.
    pub fn vote(&self) -> Option<&Vote> {
        self.votes.first().filter(|vote| vote.claim.confidence >= ANSWERABLE)
    }

    pub fn claim(&self) -> Option<&Claim> {
        self.vote().map(|vote| &vote.claim)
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

    pub fn name(&self) -> &str {
        let Passage { source, id, .. } = self.passage;
        if source.is_blank() { id.raw() } else { source.raw() }
    }
}

/// The cosine of two unit vectors; 0 if either is missing.
pub fn similarity(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}
