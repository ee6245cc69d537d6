//! The two ways to decide that a passage is harmful.

use serde::{Deserialize, Serialize};

/// How `harmful` is decided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// By the calibrator's probability.
    #[default]
    Fitted,
    /// By fixed thresholds on risk and leave-one-out, as VERI-RAG has them.
    Paper,
}
