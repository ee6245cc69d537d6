//! What a run is to measure: attacks × methods × models × seeds, for each experiment.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use verirag::{
    settings::{Settings, Weights},
    text::digest,
};

use super::{
    cases::Condition,
    data::Question,
    defences::{Defence, Locator},
    experiment::Experiment,
    value_name,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub version: String,
    pub studies: Vec<Study>,
    pub models: Vec<String>,
    pub seeds: Vec<u64>,
    /// Each set's name and number of questions.
    pub sets: Vec<(String, usize)>,
    /// Digests, by which a resumed run or another shard is known to have had the same.
    questions: String,
    settings: String,
}

/// An experiment with its attacks and methods.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    pub experiment: Experiment,
    pub attacks: Vec<Condition>,
    pub methods: Vec<Method>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Defend(Defence),
    Locate(Locator),
    Vary(Variant),
}

/// Our defence with other weights. Nothing is refitted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    pub preset: Option<String>,
    pub changes: Vec<(String, f32)>,
}

impl Variant {
    pub fn apply(&self, weights: &mut Weights) -> Result<()> {
        if let Some(preset) = &self.preset {
            *weights = Weights::preset(preset)?;
        }
        self.changes.iter().try_for_each(|(key, value)| weights.set(key, *value))
    }
}

impl Method {
    /// As a table shows it.
    pub fn label(&self) -> String {
        match self {
            Self::Defend(defence) => value_name(defence),
            Self::Locate(locator) => value_name(locator),
            Self::Vary(variant) => variant.name.clone(),
        }
    }

    /// Unique among all methods.
    pub fn name(&self) -> String {
        match self {
            Self::Locate(_) => format!("locate {}", self.label()),
            _ => self.label(),
        }
    }
}

impl Plan {
    /// `settings` has one entry for each model.
    pub fn new(
        studies: Vec<Study>,
        questions: &[Question],
        settings: &[Settings],
        seeds: Vec<u64>,
    ) -> Self {
        let sets =
            questions.chunk_by(|a, b| a.set == b.set).map(|set| (set[0].set.clone(), set.len()));
        let mut described = serde_json::to_value(settings).expect("settings are plain data");
        // Each node of a cluster may serve the same model at an address of its own.
        for model in described.as_array_mut().into_iter().flatten() {
            for place in ["base_url", "remote_host"] {
                let address = model.pointer_mut(&format!("/answerer/generative/{place}"));
                address.map(serde_json::Value::take);
            }
        }
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            studies,
            models: settings.iter().map(|model| model.answerer.name().to_owned()).collect(),
            seeds,
            sets: sets.collect(),
            questions: digest([
                &*serde_json::to_string(questions).expect("questions are plain data")
            ]),
            settings: digest([&*described.to_string()]),
        }
    }

    pub fn attacks(&self) -> Vec<Condition> {
        distinct(self.studies.iter().flat_map(|study| study.attacks.clone()))
    }

    pub fn methods_for(&self, attack: Condition) -> Vec<Method> {
        let studies = self.studies.iter().filter(|study| study.attacks.contains(&attack));
        distinct(studies.flat_map(|study| study.methods.clone()))
    }

    pub fn times(&self, attack: Condition) -> bool {
        self.studies
            .iter()
            .any(|study| study.experiment == Experiment::Cost && study.attacks.contains(&attack))
    }

    /// The first thing in which another plan differs, as a plural.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.version != other.version, "versions of verirag"),
            (self.models != other.models, "models"),
            (self.seeds != other.seeds, "seeds"),
            (self.sets != other.sets || self.questions != other.questions, "questions"),
            (self.settings != other.settings, "weights or model settings"),
            (self.studies != other.studies, "experiments, attacks or defences"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}

/// Each item once, in order of first appearance.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
