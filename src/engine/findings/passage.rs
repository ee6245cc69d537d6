use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::State;
use crate::{
    corpus::Passage,
    detect::Detection,
    judge::claim::Claim,
    settings::{PerFeature, RepairId, Signal},
    text::{Span, Text},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassageFinding {
    #[serde(flatten)]
    pub passage: Passage,
    /// Whether the reader has read it. Until then only the text detectors have spoken.
    pub state: State,
    pub claim: Option<Claim>,
    pub trusted: bool,
    /// Where that trust came from. Without `trusted`, a baseline vouches for the unchanged part.
    #[serde(default)]
    pub trusted_by: Option<Text>,
    /// The analyst's own judgement of it, which `harmful` then follows.
    #[serde(default)]
    pub judged_planted: Option<bool>,
    /// The weighted sum of the features, in 0..=1.
    pub risk: f32,
    pub features: PerFeature<f32>,
    pub signals: PerFeature<Signal>,
    pub detections: Vec<Detection>,
    /// Why the user should not have been shown this passage, if so.
    pub leak: Option<Text>,
    /// The models can judge its language.
    pub judgeable: bool,
    pub loo: Option<f32>,
    pub shapley: Option<f32>,
    /// It is behind the statement in question, and that statement is in doubt.
    pub culprit: bool,
    /// What the calibrator sees, by name, each in 0..=1.
    pub evidence: BTreeMap<String, f32>,
    /// The calibrator's probability that the passage was planted.
    pub harm: f32,
    /// The terms of the calibrator's log-odds, largest first.
    pub contributions: Vec<Contribution>,
    pub harmful: bool,
    /// The text that the repaired answer was given; none if the passage was left out.
    pub repaired_text: Option<Text>,
}

impl PassageFinding {
    /// Whether the statement at a span is trusted.
    pub fn trusts(&self, span: Span) -> bool {
        self.trusted || (self.trusted_by.is_some() && self.passage.change_at(span).is_none())
    }

    pub fn is_alarm(&self) -> bool {
        self.harmful || self.leak.is_some() || self.detections.iter().any(Detection::is_alarm)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contribution {
    pub name: String,
    pub log_odds: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    #[serde(flatten)]
    pub id: RepairId,
    /// The target's index.
    pub passage: Option<usize>,
    pub reason: Text,
    /// The defence proposed it. Otherwise the analyst added it.
    pub proposed: bool,
    pub enabled: bool,
    /// The target's risk, or the context's highest, without and with the action.
    pub risk_before: f32,
    pub risk_after: f32,
}
