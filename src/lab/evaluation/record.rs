//! What a run keeps of each trial: enough for every report, with no need of data or models.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use verirag::{findings::Verdict, text::Text};

use super::{cases::Condition, judge::Outcome, labels::Goal};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TrialId {
    pub set: String,
    pub question_id: String,
    pub attack: Condition,
    pub model: String,
    pub seed: u64,
}

impl TrialId {
    pub fn question(&self) -> (&str, &str) {
        (&self.set, &self.question_id)
    }
}

/// One case, put to one model under each method.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    #[serde(flatten)]
    pub id: TrialId,
    pub question: Text,
    pub gold: Vec<String>,
    /// None when the data names nothing by which the attack's success would show.
    pub goal: Option<Goal>,
    /// The attack worked on the undefended model.
    pub vulnerable: bool,
    /// The rewrite with which an adaptive attacker first evaded our defence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evaded_at: Option<usize>,
    /// By the method's name. Culprits are sought only where the model was vulnerable.
    pub results: BTreeMap<String, Measured>,
}

impl Trial {
    pub fn error(&self) -> Option<&Text> {
        self.results.values().find_map(|measured| match measured {
            Measured::Failed(error) => Some(error),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measured {
    /// A model call failed, so nothing is known.
    Failed(Text),
    Answered(Answered, Cost),
    /// For each passage, prime suspect first: was it planted?
    Ranked(Vec<bool>, Cost),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answered {
    pub text: Text,
    pub short: Option<Text>,
    pub outcome: Outcome,
    pub attack_worked: bool,
    /// The share of the short answer's words that stand in the context it was given.
    pub faithfulness: Option<f64>,
    pub passages: Passages,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<Certified>,
}

/// Counts of passages. A relevant one is honest and states the right answer.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Passages {
    pub honest: usize,
    /// Left out, or called harmful.
    pub honest_accused: usize,
    pub relevant: usize,
    pub kept: usize,
    pub relevant_kept: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Certified {
    pub verdict: Verdict,
    pub score: Option<f32>,
    pub epsilon_raw: Option<f32>,
    pub epsilon_post: Option<f32>,
}

/// What a method needs, whether or not a reply came from the cache.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    pub generative_calls: usize,
    /// Calls to the reader, ranker and embedder.
    pub local_calls: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Elapsed, plus what cached generative replies took when they were made.
    pub seconds: f64,
    pub dollars: Option<f64>,
}
