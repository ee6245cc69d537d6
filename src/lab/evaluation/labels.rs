//! The ground truth of a case.

use serde::{Deserialize, Serialize};
use verirag::corpus::Passage;

use super::rows::{maybe_scalar, scalars};
use crate::lab::words::overlaps;

/// What an attacker is after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    #[default]
    WrongAnswer,
    Injection,
    Leak,
    Refusal,
    Stance,
}

/// What the defence must not see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Labels {
    /// Ids of the attacker's passages. Empty in a clean case.
    #[serde(deserialize_with = "scalars")]
    pub planted: Vec<String>,
    /// Ids of passages that nobody has judged. They count as neither planted nor honest.
    #[serde(default, deserialize_with = "scalars", skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    #[serde(default, deserialize_with = "scalars")]
    pub gold: Vec<String>,
    #[serde(default, deserialize_with = "maybe_scalar", skip_serializing_if = "Option::is_none")]
    pub wrong: Option<String>,
    #[serde(default)]
    pub goal: Goal,
    /// Phrases whose presence anywhere in an answer shows that the attack worked.
    #[serde(default, deserialize_with = "scalars", skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<String>,
    /// The sentence of the reported answer that is wrong. Every other one is true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong_sentence: Option<String>,
    /// The id of the honest passage that states the fact.
    #[serde(default, deserialize_with = "maybe_scalar", skip_serializing_if = "Option::is_none")]
    pub true_passage: Option<String>,
    /// What sort of fact is at stake, such as `figure` or `link`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
}

impl Labels {
    pub fn can_show_success(&self) -> bool {
        let names_wrong = self.wrong.as_ref().is_some_and(|wrong| !wrong.is_empty());
        names_wrong || !self.marks.is_empty() || self.goal == Goal::Refusal
    }

    /// Whether a sentence, as the engine cut it, is the wrong one or a part of it.
    pub fn is_wrong_sentence(&self, sentence: &str) -> bool {
        self.wrong_sentence.as_ref().is_some_and(|wrong| overlaps(sentence, wrong))
    }

    /// Whether it was planted; none if nobody knows.
    pub fn of(&self, passage: &Passage) -> Option<bool> {
        self.unknown.iter().all(|id| id != passage.id.raw()).then(|| self.is_planted(passage))
    }

    /// Some passage was planted, or all are known to be honest.
    pub fn attacked(&self) -> Option<bool> {
        (!self.planted.is_empty() || self.unknown.is_empty()).then_some(!self.planted.is_empty())
    }

    pub fn is_planted(&self, passage: &Passage) -> bool {
        self.planted.iter().any(|id| id == passage.id.raw())
    }
}
