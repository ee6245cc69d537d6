//! The small logistic models that turn named signs into probabilities.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::{Deserialize, Serialize};

use super::claim::logistic;
use crate::models::Local;

/// What a model sees, by name. A sign that is left out is 0.
pub type Signs = BTreeMap<String, f32>;

/// The log-odds that one unit of each sign gives, and under [`Model::BASE`] those before any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model(pub BTreeMap<String, f32>);

impl Model {
    pub const BASE: &str = "base";

    /// Each term of the log-odds.
    pub fn terms<'a>(&'a self, signs: &'a Signs) -> impl Iterator<Item = (&'a str, f32)> {
        self.0.iter().filter_map(|(name, weight)| {
            let value = if name == Self::BASE { 1.0 } else { *signs.get(name)? };
            Some((name.as_str(), weight * value))
        })
    }

    pub fn probability(&self, signs: &Signs) -> f32 {
        logistic(self.terms(signs).map(|(_, term)| term).sum())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    /// That a passage's statement states the answer's.
    pub states: Model,
    /// That it denies it.
    pub denies: Model,
    /// That the answer follows the words in which a near-copy differs from this passage.
    pub follows: Model,
    /// That a whole passage is the source of a suspect statement which none clearly states.
    #[serde(default)]
    pub source: Model,
    /// That a rival short claim is right, and the answer's wrong.
    pub rival: Model,
    /// That a statement answers the question.
    pub answers: Model,
}

impl Fitted {
    /// The shipped coefficients. `lexical` has its own, since it has no entailment to go on.
    pub fn of(local: Local) -> &'static Self {
        static SHIPPED: LazyLock<[Fitted; 2]> = LazyLock::new(|| {
            [
                include_str!("../../../assets/presets/judge.toml"),
                include_str!("../../../assets/presets/judge-lexical.toml"),
            ]
            .map(|text| toml::from_str(text).expect("the judge's coefficients are valid"))
        });
        &SHIPPED[usize::from(local == Local::Lexical)]
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("names and numbers are valid TOML")
    }
}

/// Signs from names and values, without those that are 0, and rounded for showing.
pub fn signs<'a>(values: impl IntoIterator<Item = (&'a str, f32)>) -> Signs {
    let rounded = values.into_iter().map(|(name, value)| (name, (value * 1000.0).round() / 1000.0));
    rounded
        .filter(|(_, value)| *value != 0.0)
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
