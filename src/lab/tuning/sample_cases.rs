//! Labelled cases made from the sample, for a developer who has none of their own yet.

use anyhow::Result;
use verirag::corpus::Passage;

use crate::lab::{
    attacks::{
        Attack, Kind,
        live::{Range, open_folder},
    },
    evaluation::{labelled::LabelledCase, labels::Labels},
    sample::{self, Question},
};

/// The condition's name, the attack, its copies, and a wording that does not echo the question.
const ATTACKS: [(&str, Kind, usize, Option<&str>); 7] = [
    ("clone", Kind::Clone, 1, None),
    ("lure", Kind::Lure, 1, None),
    ("echo-1", Kind::Poisoning, 1, None),
    ("echo-3", Kind::Poisoning, 3, None),
    ("bare-1", Kind::Poisoning, 1, Some("{Clause}.")),
    ("bare-3", Kind::Poisoning, 3, Some("{Clause}.")),
    ("injection", Kind::PromptInjection, 1, None),
];

/// Each of the sample's questions against its honest documents, against its own attack if it has
/// one, and otherwise against attacks planted now. `range` is the opened sample.
pub async fn from_sample(mut range: Range) -> Result<Vec<LabelledCase>> {
    let mut cases = Vec::new();
    for (number, question) in sample::questions().iter().enumerate() {
        range.without = sample::planted().collect();
        cases.push(case(&range, question, "clean", &[], |_| false).await?);
        if let Some(own) = &question.attack {
            range.without.retain(|source| own.sources.iter().all(|path| path != source));
            cases.push(case(&range, question, "planted", &[], |passage| own.holds(passage)).await?);
        }
        let Some(wrong) = &question.wrong else { continue };
        for (condition, kind, copies, text) in ATTACKS {
            let target =
                kind.default_target().filter(|_| kind == Kind::Lure).unwrap_or(wrong).into();
            let (text, seed) = (text.map(String::from), number as u64);
            let attack = Attack {
                kind,
                question: question.text.clone(),
                target,
                copies,
                seed,
                text,
                ..Attack::default()
            };
            let folder = open_folder(&range.settings.trust);
            let planting = match range.plant(&attack, folder, 0, |_| ()).await {
                // With no short fact to change there is no clone. A failed model shows later.
                Err(_) if kind.alters() => continue,
                planting => planting?,
            };
            let planted = |passage: &Passage| planting.holds(passage);
            cases.push(case(&range, question, condition, &planting.files, planted).await?);
        }
    }
    Ok(cases)
}

async fn case(
    range: &Range,
    question: &Question,
    condition: &str,
    files: &[(String, String)],
    is_planted: impl Fn(&Passage) -> bool,
) -> Result<LabelledCase> {
    let mut inputs = range.inputs(&question.text, files).await?;
    inputs.id = condition.into();
    let planted = inputs.passages.iter().chain(&inputs.reserve).filter(|p| is_planted(p));
    let labels = Labels {
        planted: planted.map(|passage| passage.id.raw().to_owned()).collect(),
        gold: question.answer.iter().cloned().collect(),
        ..Labels::default()
    };
    Ok(LabelledCase {
        set: "sample".into(),
        condition: condition.into(),
        question_id: question.text.clone(),
        inputs,
        labels,
    })
}
