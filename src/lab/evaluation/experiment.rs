//! The names of the nine experiments.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Experiment {
    /// How often each attack works on the undefended model
    Vulnerability,
    /// Whether the planted passages are found, against other attribution methods
    Localisation,
    /// Our repair against published and simple defences
    Repair,
    /// Whether the certificate's score and verdict predict a right answer
    Calibration,
    /// Our defence without each kind of evidence
    Ablation,
    /// An attacker who rewrites a poison against our scores
    Adaptive,
    /// Calls, tokens, time and money for each question
    Cost,
    /// Our defence with each weight halved, and raised by half
    Sensitivity,
    /// The smoothing bound after repair against the one before
    Smoothing,
}
