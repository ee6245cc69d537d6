use serde::{Deserialize, Serialize};

use crate::text::Text;

/// The first that applies wins, so this order is also the order of severity.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Needed calls are still running. A finished investigation never has this.
    #[default]
    Pending,
    Inconclusive,
    Failed,
    Contested,
    NoAnswer,
    Unverified,
    Certified,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Inconclusive => "inconclusive",
            Self::Failed => "failed",
            Self::Contested => "contested",
            Self::NoAnswer => "no_answer",
            Self::Unverified => "unverified",
            Self::Certified => "certified",
        }
    }
}

/// What can be said for the repaired answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    pub verdict: Verdict,
    /// Why this verdict.
    pub reason: Text,
    /// What would improve it.
    pub advice: Vec<Text>,
    /// The weighted sum of the checks' values; none without an answer.
    pub score: Option<f32>,
    pub checks: Vec<Check>,
    pub before: Option<Smoothing>,
    pub after: Option<Smoothing>,
    /// Only when the vote's winner is the answer shown.
    pub radius: Option<Radius>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    NoLeak,
    LowDependence,
    Stability,
    Grounding,
    Diversity,
    InstructionIsolation,
}

impl CheckKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::NoLeak => "no leak",
            Self::LowDependence => "low dependence on risky passages",
            Self::Stability => "stable without the least trusted",
            Self::Grounding => "trusted support",
            Self::Diversity => "independent sources",
            Self::InstructionIsolation => "no instruction carried over",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub kind: CheckKind,
    /// None when it could not be run.
    pub passed: Option<bool>,
    /// In 0..=1.
    pub value: f32,
    pub evidence: Text,
    pub passages: Vec<usize>,
}

/// The answers given with some passages left out. It bounds stability, not truth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Smoothing {
    pub left_out: usize,
    pub same: usize,
    pub rival: usize,
    pub no_answer: usize,
    /// Every subset was tried. Otherwise `epsilon` is a 95% Clopper–Pearson upper bound.
    pub exhaustive: bool,
    /// The share of subsets that give a rival answer.
    pub epsilon: f32,
}

/// How much tampering the vote over these passages survives. It does not cover the repair step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Radius {
    pub margin: usize,
    /// Further hostile passages, injected at the top of the ranking.
    pub injected: usize,
    /// Present passages that could be hostile.
    pub hostile: usize,
}
