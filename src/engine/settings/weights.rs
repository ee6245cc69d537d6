//! Every number that a developer can tune.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The `[weights]` table of the configuration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    pub harm: Harm,
}

/// The logistic calibrator behind `harmful`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Harm {
    pub coefficients: BTreeMap<String, f32>,
}

/// One tunable number.
#[derive(Clone, Copy, Debug)]
pub struct Knob {
    /// Its table and key in TOML, such as `risk.conflict`.
    pub key: &'static str,
    pub about: &'static str,
    /// It runs from 0 to this.
    pub max: f32,
}
