//! What the judge asks of the models, and what it gives back.

use serde::{Deserialize, Serialize};

use super::fitted::Signs;
use crate::{
    models::Entailment,
    text::{Span, Text},
};

/// The model replies that the judge needs. None stands for one that is not in, or that failed.
pub trait Ask {
    fn embed(&self, text: &Text) -> Option<&[f32]>;
    fn entail(&self, premise: &Text, hypothesis: &Text) -> Option<Entailment>;
}

/// One statement of a passage, beside one of the answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub passage: usize,
    /// In the passage's text.
    pub sentence: Span,
    /// The probabilities that it states the answer's statement, and that it denies it.
    pub states: f32,
    pub denies: f32,
    /// The passage of which this one is a near-copy with other words just here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differs_from: Option<usize>,
    /// What the probabilities were made from.
    pub signs: Signs,
}

pub(super) fn sign(comparison: &Comparison, name: &str) -> f32 {
    comparison.signs.get(name).copied().unwrap_or(0.0)
}

/// Whether its passage was read whole, in search of the source of a suspect statement.
pub fn is_traced(comparison: &Comparison) -> bool {
    comparison.signs.contains_key("passage_entailed")
}
