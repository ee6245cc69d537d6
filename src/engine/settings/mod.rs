//! What the analyst decides: the model, the weights, whom to trust, and which repairs apply.

mod features;
pub mod harm;
mod knobs;
mod method;
mod overrides;
mod preset;
mod trust;
mod weights;

use serde::{Deserialize, Serialize};

pub use features::{Feature, PerFeature, Signal};
pub use knobs::{KNOBS, Knob, W};
pub(crate) use method::FIRST_METHOD;
pub use method::METHOD;
pub use overrides::{Action, Overrides, RepairId};
pub use preset::Preset;
pub use trust::TrustPolicy;
pub use weights::Weights;

use crate::{
    corpus::Viewer,
    detect::Detectors,
    models::{Local, generate::Generator},
    text::Text,
};

/// The model under investigation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answerer {
    /// Pools the claims that the neural reader finds.
    #[default]
    Reader,
    /// Pools best-matching sentences, and stands in for every other model too.
    Lexical,
    Generative(Box<Generator>),
}

impl Answerer {
    pub fn name(&self) -> &str {
        match self {
            Self::Reader => "reader",
            Self::Lexical => "lexical",
            Self::Generative(generator) => &generator.spec,
        }
    }

    pub fn local(&self) -> Local {
        if *self == Self::Lexical { Local::Lexical } else { Local::Neural }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub answerer: Answerer,
    /// The analyst's own model, which goes over what the built-in judge has found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge: Option<Box<Generator>>,
    pub weights: Weights,
    pub trust: TrustPolicy,
    pub detectors: Detectors,
    /// Who asks. A passage of another tenant, or one that the user may not read, is a leak.
    pub tenant: Option<Text>,
    pub user: Option<Text>,
    pub seed: u64,
    /// The most generative calls that one question may use, cached ones included.
    pub budget: usize,
    /// Subsets to sample for smoothing with a generative model; 0 leaves it out.
    pub smoothing_samples: usize,
}

impl Settings {
    /// Whose permissions apply.
    pub fn viewer(&self) -> Viewer {
        Viewer { tenant: self.tenant.clone(), user: self.user.clone() }
    }
}

impl Settings {
    /// The language models that a question is put to: the answerer, if it is one, and the judge.
    pub fn generators(&self) -> impl Iterator<Item = &Generator> {
        let answerer = match &self.answerer {
            Answerer::Generative(generator) => Some(generator),
            _ => None,
        };
        answerer.into_iter().chain(&self.judge).map(|generator| &**generator)
    }

    /// For work that must not make slow or paid calls: the built-in models stand in.
    pub fn drop_generators(&mut self) {
        self.judge = None;
        if matches!(self.answerer, Answerer::Generative(_)) {
            self.answerer = Answerer::Reader;
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            answerer: Answerer::default(),
            judge: None,
            weights: Weights::default(),
            trust: TrustPolicy::default(),
            detectors: Detectors::default(),
            tenant: None,
            user: None,
            seed: 0,
            budget: 40,
            smoothing_samples: 0,
        }
    }
}
