//! The analyst's own judgements as labels.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use verirag::{
    case::Case,
    defence::derive::Inputs,
    findings::Findings,
    settings::{Overrides, Settings},
};

use super::{labelled::LabelledCase, labels::Labels, rows::read_text};

pub const NONE_JUDGED: &str = "nothing is judged in these cases: mark a passage planted or honest, \
    or a statement wrong, and save the case";

/// The saved case that a path names, or those that lie directly in a folder.
pub fn saved_at(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = match path.read_dir() {
        Ok(entries) => entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?,
        Err(_) => vec![path.to_owned()],
    };
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension == "json")
            && read_text(file).is_ok_and(|text| text.contains("\"verirag-case\""))
    });
    files.sort();
    Ok(files)
}

/// Those of the saved cases in which something was judged.
pub fn load(files: &[PathBuf], settings: &Settings) -> Result<Vec<LabelledCase>> {
    let mut cases = Vec::new();
    for file in files {
        let Case { inputs, findings, .. } = &Case::load(file)?;
        let name = file.file_name().unwrap_or_default().display().to_string();
        let inputs = Inputs { id: name.into(), ..inputs.clone() };
        cases.extend(labelled(&inputs, findings, settings));
    }
    ensure!(!cases.is_empty(), NONE_JUDGED);
    Ok(cases)
}

/// The judgements move from the inputs to the labels, where the defence cannot see them. What was
/// trusted stays trusted; the models and weights are those of `settings`. None if nothing is judged.
pub fn labelled(inputs: &Inputs, findings: &Findings, settings: &Settings) -> Option<LabelledCase> {
    let answer = &findings.answer;
    let wrong = answer.sentences.iter().find(|sentence| sentence.marked_wrong);
    let having = |judgement: Option<bool>| -> Vec<String> {
        let ids = inputs.passages.iter().map(|passage| &passage.id);
        ids.filter(|id| inputs.overrides.planted(id) == judgement)
            .map(|id| id.raw().into())
            .collect()
    };
    let labels = Labels {
        planted: having(Some(true)),
        unknown: having(None),
        wrong_sentence: wrong.map(|sentence| sentence.span.of(answer.text.raw()).into()),
        ..Labels::default()
    };
    if wrong.is_none() && labels.unknown.len() == inputs.passages.len() {
        return None;
    }
    let mut overrides = Overrides::default();
    for passage in inputs.passages.iter().chain(&inputs.reserve) {
        if let Some(trusted) = inputs.overrides.trust(&passage.source) {
            overrides.set_trust(passage.source.clone(), trusted);
        }
    }
    let (answerer, weights) = (settings.answerer.clone(), settings.weights.clone());
    let inputs = Inputs {
        // A wrong statement belongs to the answer that was judged, whoever gave it.
        reported: inputs.reported.clone().or(wrong.map(|_| answer.text.clone())),
        settings: Settings {
            answerer,
            weights,
            judge: settings.judge.clone(),
            ..inputs.settings.clone()
        },
        overrides,
        ..inputs.clone()
    };
    let question_id = inputs.question.raw().into();
    Some(LabelledCase {
        set: "judged".into(),
        condition: "judged".into(),
        question_id,
        inputs,
        labels,
    })
}

#[cfg(test)]
mod tests {
    use verirag::corpus::Passage;

    use super::*;

    #[test]
    fn a_judgement_becomes_a_label_and_is_hidden_from_the_defence() {
        let passages = ["a", "b", "c"].map(|id| Passage::new(id, id, "Text.")).into();
        let mut inputs = Inputs { passages, ..Inputs::default() };
        let (findings, settings) = (Findings::default(), Settings::default());
        assert_eq!(labelled(&inputs, &findings, &settings), None);
        inputs.overrides.set_planted("a".into(), Some(true));
        inputs.overrides.set_planted("b".into(), Some(false));
        let case = labelled(&inputs, &findings, &settings).unwrap();
        let labels: Vec<_> = case.inputs.passages.iter().map(|it| case.labels.of(it)).collect();
        assert_eq!(labels, [Some(true), Some(false), None]);
        assert_eq!(case.inputs.overrides, Overrides::default());
    }
}
