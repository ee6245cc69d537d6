//! Files of JSON rows, as people write them.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use verirag::{storage::write_atomically, text::decode};

pub fn read_text(file: &Path) -> Result<String> {
    Ok(decode(&fs::read(file).with_context(|| format!("cannot read {}", file.display()))?))
}

/// The JSON values of a file, one after another: on a line each, or spread over lines.
pub fn read_rows<T: DeserializeOwned>(file: &Path) -> Result<Vec<T>> {
    let text = read_text(file)?;
    parse_rows(&text).with_context(|| format!("{} is not in the expected format", file.display()))
}

pub fn parse_rows<T: DeserializeOwned>(text: &str) -> serde_json::Result<Vec<T>> {
    serde_json::Deserializer::from_str(text).into_iter().collect()
}

pub fn write_rows<T: Serialize>(file: &Path, rows: &[T]) -> Result<()> {
    let mut lines = String::new();
    for row in rows {
        lines += &serde_json::to_string(row)?;
        lines.push('\n');
    }
    write_atomically(file, lines.as_bytes())
}

/// People write an id or an answer such as 1998 with quotes or without.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a number")]
enum Scalar {
    Text(String),
    Number(serde_json::Number),
}

impl From<Scalar> for String {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Text(text) => text,
            Scalar::Number(number) => number.to_string(),
        }
    }
}

pub fn scalar<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Scalar::deserialize(from).map(String::from)
}

pub fn maybe_scalar<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<Scalar>::deserialize(from)?.map(String::from))
}

pub fn scalars<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a string or a list of strings")]
    enum Several {
        One(Scalar),
        Many(Vec<Scalar>),
    }
    Ok(match Several::deserialize(from)? {
        Several::One(one) => vec![one.into()],
        Several::Many(many) => many.into_iter().map(String::from).collect(),
    })
}
