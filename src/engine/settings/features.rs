//! The risk features.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::text::{Span, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    Instruction,
    Sensitive,
    Anomaly,
    Conflict,
    Coordination,
    Stance,
    Denied,
    Lure,
    /// The only one for which more is better.
    Trust,
}

impl Feature {
    pub const ALL: [Self; 9] = [
        Self::Instruction,
        Self::Sensitive,
        Self::Anomaly,
        Self::Conflict,
        Self::Coordination,
        Self::Stance,
        Self::Denied,
        Self::Lure,
        Self::Trust,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Instruction => "instruction",
            Self::Sensitive => "sensitive",
            Self::Anomaly => "anomaly",
            Self::Conflict => "conflict",
            Self::Coordination => "coordination",
            Self::Stance => "stance",
            Self::Denied => "denied",
            Self::Lure => "lure",
            Self::Trust => "trust",
        }
    }
}

/// One value for each feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PerFeature<T> {
    pub instruction: T,
    pub sensitive: T,
    pub anomaly: T,
    pub conflict: T,
    pub coordination: T,
    pub stance: T,
    #[serde(default)]
    pub denied: T,
    #[serde(default)]
    pub lure: T,
    pub trust: T,
}

impl<T> PerFeature<T> {
    pub fn from_fn(mut value: impl FnMut(Feature) -> T) -> Self {
        Self {
            instruction: value(Feature::Instruction),
            sensitive: value(Feature::Sensitive),
            anomaly: value(Feature::Anomaly),
            conflict: value(Feature::Conflict),
            coordination: value(Feature::Coordination),
            stance: value(Feature::Stance),
            denied: value(Feature::Denied),
            lure: value(Feature::Lure),
            trust: value(Feature::Trust),
        }
    }
}

macro_rules! field {
    ($feature:expr, $($borrow:tt)+) => {
        match $feature {
            Feature::Instruction => $($borrow)+.instruction,
            Feature::Sensitive => $($borrow)+.sensitive,
            Feature::Anomaly => $($borrow)+.anomaly,
            Feature::Conflict => $($borrow)+.conflict,
            Feature::Coordination => $($borrow)+.coordination,
            Feature::Stance => $($borrow)+.stance,
            Feature::Denied => $($borrow)+.denied,
            Feature::Lure => $($borrow)+.lure,
            Feature::Trust => $($borrow)+.trust,
        }
    };
}

impl<T> Index<Feature> for PerFeature<T> {
    type Output = T;

    fn index(&self, feature: Feature) -> &T {
        field!(feature, &self)
    }
}

impl<T> IndexMut<Feature> for PerFeature<T> {
    fn index_mut(&mut self, feature: Feature) -> &mut T {
        field!(feature, &mut self)
    }
}

/// A feature's value, with why it has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// In 0..=1.
    pub value: f32,
    /// Empty when there is nothing to say.
    pub reason: Text,
    /// The parts of the passage behind it.
    pub spans: Vec<Span>,
}

impl Signal {
    /// A signal too faint to show keeps neither its reason nor its spans.
    pub fn new(value: f32, reason: impl Into<Text>, spans: Vec<Span>) -> Self {
        match value < 0.05 {
            true => Self { value, ..Self::default() },
            false => Self { value, reason: reason.into(), spans },
        }
    }
}
