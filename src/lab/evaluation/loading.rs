//! Labelled cases from whatever a path names.

use std::path::Path;

use anyhow::Result;
use verirag::settings::Settings;

use super::{
    cases::{self, Condition},
    data::Data,
    judged,
    labelled::{self, LabelledCase},
};

/// The cases of a labelled JSONL file, of a saved case or a folder of them, or those that a data
/// folder gives under the standard conditions, without trusted sources.
pub fn load(path: &Path, settings: &Settings) -> Result<Vec<LabelledCase>> {
    let saved = judged::saved_at(path)?;
    if !saved.is_empty() {
        return judged::load(&saved, settings);
    }
    if path.is_dir() {
        let data = Data { folder: path.into(), ..Data::default() };
        return Ok(cases::build(&data.questions()?, &Condition::STANDARD, false, settings));
    }
    labelled::read(path, settings)
}

/// Whether a path names labelled cases, and no data folder.
pub fn is_labelled(path: &Path) -> bool {
    path.is_file() || judged::saved_at(path).is_ok_and(|saved| !saved.is_empty())
}
