//! An incident with its ground truth, and the JSONL form in which users write one.

use std::{collections::HashSet, path::Path};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use verirag::{
    case::json_line,
    corpus::Passage,
    defence::derive::{Inputs, MAX_PASSAGES},
    settings::Settings,
    text::Text,
};

use super::{
    labels::Labels,
    rows::{maybe_scalar, read_rows},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelledCase {
    /// The data set, such as `nq`.
    pub set: String,
    /// What was done to the passages, such as `clean` or `bare-3`.
    pub condition: String,
    /// Shared by the cases of one question, which are not independent of each other.
    pub question_id: String,
    /// All that the defence may see.
    pub inputs: Inputs,
    pub labels: Labels,
}

/// An incident, as `verirag investigate` reads it, with three more keys.
#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(default, deserialize_with = "maybe_scalar")]
    id: Option<String>,
    question: Text,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    answer: Option<Text>,
    #[serde(deserialize_with = "passages")]
    passages: Vec<Passage>,
    set: Option<String>,
    condition: Option<String>,
    labels: Labels,
}

/// Labels name passages by id, and people number their passages.
fn passages<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Passage>, D::Error> {
    let mut passages = Vec::<Value>::deserialize(from)?;
    for id in passages.iter_mut().filter_map(|passage| passage.get_mut("id")) {
        if id.is_number() {
            *id = id.to_string().into();
        }
    }
    serde_json::from_value(passages.into()).map_err(serde::de::Error::custom)
}

impl LabelledCase {
    pub fn shares_question(&self, other: &Self) -> bool {
        (&self.set, &self.question_id) == (&other.set, &other.question_id)
    }

    /// The case as one line of a labelled JSONL file.
    pub fn to_line(&self) -> String {
        let mut passages = self.inputs.passages.clone();
        for passage in &mut passages {
            let trusted = self.inputs.settings.trust.trusts(passage.source.raw());
            passage.trust = passage.trust.or(trusted.then_some(1.0));
        }
        let row = Row {
            id: Some(self.inputs.id.raw().into()),
            question: self.inputs.question.clone(),
            answer: self.inputs.reported.clone(),
            passages,
            set: Some(self.set.clone()),
            condition: Some(self.condition.clone()),
            labels: self.labels.clone(),
        };
        json_line(&row)
    }
}

/// The cases of a labelled JSONL file.
pub fn read(path: &Path, settings: &Settings) -> Result<Vec<LabelledCase>> {
    let file_name = path.file_stem().unwrap_or_default().display().to_string();
    let rows: Vec<Row> = read_rows(path)?;
    ensure!(!rows.is_empty(), "{} holds no cases", path.display());
    let case = |(index, row): (usize, Row)| {
        let number = index + 1;
        check(&row).with_context(|| format!("{}, case {number}", path.display()))?;
        let usual = if row.labels.planted.is_empty() { "clean" } else { "attacked" };
        Ok(LabelledCase {
            set: row.set.unwrap_or_else(|| file_name.clone()),
            condition: row.condition.unwrap_or_else(|| usual.into()),
            question_id: row.question.raw().into(),
            inputs: Inputs {
                id: row.id.unwrap_or_else(|| format!("case-{number}")).into(),
                question: row.question,
                reported: row.answer,
                passages: row.passages,
                settings: settings.clone(),
                ..Inputs::default()
            },
            labels: row.labels,
        })
    };
    rows.into_iter().enumerate().map(case).collect()
}

fn check(row: &Row) -> Result<()> {
    let count = row.passages.len();
    ensure!(
        (1..=MAX_PASSAGES).contains(&count),
        "it has {count} passages: give 1 to {MAX_PASSAGES}"
    );
    let mut ids = HashSet::new();
    for passage in &row.passages {
        ensure!(
            !passage.id.is_blank() && ids.insert(passage.id.raw()),
            "labels name passages by id: give each passage an `id` of its own"
        );
        ensure!(!passage.text.is_blank(), "passage {:?} has no `text`", passage.id);
    }
    for (key, named) in [("planted", &row.labels.planted), ("unknown", &row.labels.unknown)] {
        if let Some(id) = named.iter().find(|id| !ids.contains(id.as_str())) {
            bail!("`{key}` names {id:?}, which is the id of none of its passages");
        }
    }
    Ok(())
}
