//! Every number that a developer can tune.

use std::{collections::BTreeMap, ops::Index, sync::LazyLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Preset,
    knobs::{KNOBS, Knob, W},
    method::{FIRST_METHOD, METHOD, Values, carry_over},
};

const FITTED: &str = include_str!("../../../assets/presets/fitted.toml");

/// The `[weights]` table of the configuration: a preset, and changes to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Table", into = "Table")]
pub struct Weights {
    pub preset: Preset,
    values: [f32; KNOBS.len()],
    ignored: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Table {
    /// The revision that the values were written for.
    method: Option<u32>,
    #[serde(default)]
    preset: Preset,
    #[serde(flatten)]
    groups: BTreeMap<String, BTreeMap<String, f64>>,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    weights: T,
}

impl Weights {
    pub const PRESETS: [&str; 2] = ["fitted", "paper"];

    /// One of [`Self::PRESETS`], or the path of a TOML file with a `[weights]` table.
    pub fn preset(name: &str) -> Result<Self> {
        match name {
            "fitted" => Ok(Self::default()),
            "paper" => Ok(Self::unfitted(Preset::Paper)),
            _ => {
                let Ok(bytes) = std::fs::read(name) else {
                    bail!("there is no preset {name:?}: choose fitted, paper or a file of weights");
                };
                let file = toml::from_str::<File<Self>>(&crate::text::decode(&bytes));
                // The parser's own message quotes the line, and a mistaken file may hold secrets.
                let file = file.map_err(|error| anyhow!("cannot use {name}: {}", error.message()));
                Ok(file?.weights)
            }
        }
    }

    /// Every knob at its starting value, before any fitting.
    pub fn unfitted(preset: Preset) -> Self {
        Self { preset, values: KNOBS.map(|knob| knob.start), ignored: None }
    }

    /// A notice of the values that were written for another revision of the method, and not used.
    pub fn ignored(&self) -> Option<&str> {
        self.ignored.as_deref()
    }

    pub fn get(&self, key: &str) -> Option<f32> {
        KNOBS.iter().position(|knob| knob.key == key).map(|at| self.values[at])
    }

    pub fn set(&mut self, key: &str, value: f32) -> Result<()> {
        let at = KNOBS.iter().position(|knob| knob.key == key);
        let at = at.with_context(|| format!("unknown weight `{key}`"))?;
        let Knob { max, .. } = KNOBS[at];
        ensure!(value >= 0.0 || value.is_nan(), "the weight `{key}` is negative ({value})");
        ensure!(value <= max, "the weight `{key}` is {value}, but must be from 0 to {max}");
        self.values[at] = value;
        Ok(())
    }

    /// As a configuration file that holds nothing but `[weights]`.
    pub fn to_toml(&self) -> String {
        toml::to_string(&File { weights: self }).expect("weights are plain numbers")
    }

    fn with(mut self, values: Values) -> Result<Self> {
        values.iter().try_for_each(|(key, &value)| self.set(key, value))?;
        Ok(self)
    }
}

impl Table {
    fn values(&self) -> Values {
        let groups = self.groups.iter().flat_map(|(group, entries)| {
            entries.iter().map(move |(name, &value)| (format!("{group}.{name}"), value as f32))
        });
        groups.collect()
    }
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        self.preset == other.preset && self.values == other.values
    }
}

impl Default for Weights {
    fn default() -> Self {
        static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
            let file: File<Table> = toml::from_str(FITTED).expect("the fitted preset is TOML");
            Weights::unfitted(Preset::Fitted)
                .with(file.weights.values())
                .expect("the preset is valid")
        });
        WEIGHTS.clone()
    }
}

impl Index<W> for Weights {
    type Output = f32;

    fn index(&self, knob: W) -> &f32 {
        &self.values[knob as usize]
    }
}

impl TryFrom<Table> for Weights {
    type Error = anyhow::Error;

    fn try_from(table: Table) -> Result<Self> {
        for (group, _) in table.groups.iter().filter(|(_, entries)| entries.is_empty()) {
            let known = KNOBS.iter().any(|knob| knob.group() == group);
            ensure!(known, "unknown group of weights `{group}`");
        }
        let defaults = match table.preset {
            Preset::Fitted => Self::default(),
            Preset::Paper => Self::unfitted(Preset::Paper),
        };
        let mut values = table.values();
        let ignored = carry_over(&mut values, table.method.unwrap_or(FIRST_METHOD), &defaults);
        Self { ignored, ..defaults }.with(values)
    }
}

impl From<Weights> for Table {
    fn from(weights: Weights) -> Self {
        let mut groups = BTreeMap::<String, BTreeMap<String, f64>>::new();
        for (knob, value) in KNOBS.iter().zip(weights.values) {
            // By way of its shortest decimal, so that 0.15 is not written as 0.15000000596.
            let value = value.to_string().parse().unwrap_or(value.into());
            groups.entry(knob.group().into()).or_default().insert(knob.name().into(), value);
        }
        Self { method: Some(METHOD), preset: weights.preset, groups }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Weights, String> {
        toml::from_str(text).map_err(|error| error.to_string())
    }

    #[test]
    fn a_table_changes_only_what_it_names() {
        let weights = parse("preset = 'paper'\nrisk.conflict = 1").unwrap();
        assert_eq!((weights[W::Conflict], weights[W::Instruction]), (1.0, 0.25));
        let saved: File<Weights> = toml::from_str(&weights.to_toml()).unwrap();
        assert_eq!(saved.weights, weights);
    }

    #[test]
    fn unknown_keys_and_impossible_values_are_errors() {
        for (text, cause) in [
            ("risk.conflikt = 0.1", "unknown weight `risk.conflikt`"),
            ("[risks]", "unknown group"),
            ("risk.stance = -0.1", "negative"),
            ("risk.stance = nan", "from 0 to"),
        ] {
            assert!(parse(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
