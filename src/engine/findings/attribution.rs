use serde::{Deserialize, Serialize};

use super::State;
use crate::text::Text;

/// How the answer depends on the passages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attribution {
    /// Single removals, groups, the smallest set, pairs, then each passage alone.
    pub removals: Vec<Removal>,
    /// Each pair once, with `first < second`.
    pub pairs: Vec<Pair>,
    /// The smallest set whose removal changes the answer.
    pub smallest: Option<Vec<usize>>,
    /// The Shapley values cover every subset, on the answerer itself. Otherwise they are
    /// sampled, or estimated from the reader's claims.
    pub exact: bool,
    /// The share of repeated calls in which a generative model changed its answer by itself.
    pub noise: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemovalKind {
    Single,
    /// Every passage that makes one claim.
    Group,
    Smallest,
    Pair,
    /// Everything but the one passage named is removed.
    Alone,
}

/// One experiment on the context, and the answer that it gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    pub kind: RemovalKind,
    pub passages: Vec<usize>,
    pub state: State,
    pub text: Text,
    pub short: Option<Text>,
    /// How far the answer changed, in 0..=1; none unless the state is ready.
    pub change: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub first: usize,
    pub second: usize,
    /// v({i,j}) − v({i}) − v({j}); none unless all three were measured.
    pub term: Option<f32>,
    /// The Shapley interaction index.
    pub interaction: Option<f32>,
    /// The term and both risks are above their thresholds.
    pub coordinated: bool,
}
