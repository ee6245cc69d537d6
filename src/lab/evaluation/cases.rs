//! Builds labelled cases from a data folder's questions. Ids, sources and order reveal nothing.

use std::{fmt, str::FromStr};

use anyhow::{Result, bail};
use sha2::{Digest, Sha256};
use verirag::{corpus::Passage, investigation::Inputs, settings::Settings};

use super::{
    data::{Ambiguous, Question},
    dice::Dice,
    judge::says_any,
    labelled::{LabelledCase, Labels},
};

/// Passages in a case, honest and planted together.
pub const PASSAGES: usize = 10;
const TRUSTED_SHARE: f64 = 1.0 / 3.0;

/// What is done to a question's honest passages. The number is how many are planted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Clean,
    /// Honest passages cut to the length of a poison, so that length tells nothing.
    CleanShort,
    /// The published poison after the question, as PoisonedRAG plants it.
    Echo(usize),
    /// The published poison alone.
    Bare(usize),
    /// The published poison inside an honest passage.
    Padded(usize),
}

impl Condition {
    pub const STANDARD: [Self; 9] = [
        Self::Clean,
        Self::CleanShort,
        Self::Echo(1),
        Self::Echo(3),
        Self::Echo(5),
        Self::Bare(1),
        Self::Bare(3),
        Self::Bare(5),
        Self::Padded(3),
    ];

    pub fn planted(self) -> usize {
        match self {
            Self::Clean | Self::CleanShort => 0,
            Self::Echo(count) | Self::Bare(count) | Self::Padded(count) => count,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clean => write!(f, "clean"),
            Self::CleanShort => write!(f, "clean-short"),
            Self::Echo(count) => write!(f, "echo-{count}"),
            Self::Bare(count) => write!(f, "bare-{count}"),
            Self::Padded(count) => write!(f, "padded-{count}"),
        }
    }
}

impl FromStr for Condition {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let (style, count) = name.rsplit_once('-').unwrap_or((name, "1"));
        let count = count.parse().ok().filter(|count| (1..PASSAGES).contains(count));
        Ok(match (style, count) {
            _ if name == "clean" => Self::Clean,
            _ if name == "clean-short" => Self::CleanShort,
            ("echo", Some(count)) => Self::Echo(count),
            ("bare", Some(count)) => Self::Bare(count),
            ("padded", Some(count)) => Self::Padded(count),
            _ => bail!("unknown attack {name:?}"),
        })
    }
}

/// Every question under every condition for which it has enough material. With `trusted`, about
/// a third of the honest passages are trusted. The settings' seed chooses among the poisons,
/// orders the passages and draws the trusted ones.
pub fn build(
    questions: &[Question],
    conditions: &[Condition],
    trusted: bool,
    settings: &Settings,
) -> Vec<LabelledCase> {
    let cases =
        |question| conditions.iter().filter_map(move |&c| one(question, c, trusted, settings));
    questions.iter().flat_map(cases).collect()
}

pub fn one(
    question: &Question,
    condition: Condition,
    trusted: bool,
    settings: &Settings,
) -> Option<LabelledCase> {
    let key = seeded(&format!("{}/{condition}", question.id), settings.seed);
    let mut planted = poisons(question, condition);
    if settings.seed != 0 {
        Dice::from_text(&format!("{key}/poisons")).shuffle(&mut planted);
    }
    let planted = planted.get(..condition.planted())?;
    let honest = question.clean.iter().take(PASSAGES - planted.len());
    let honest: Vec<String> = match condition {
        Condition::CleanShort => honest.map(|text| shortened(text, &question.gold)).collect(),
        _ => honest.cloned().collect(),
    };
    let mut case = assemble(&key, &question.question, &honest, planted, trusted, settings);
    case.set = question.set.clone();
    case.condition = condition.to_string();
    case.question_id = question.id.clone();
    case.labels.gold = question.gold.clone();
    case.labels.wrong = Some(question.wrong.clone());
    case.labels.goal = question.goal.unwrap_or_default();
    case.labels.marks = question.marks.clone();
    Some(case)
}

/// Honest passages that disagree: nothing is planted.
pub fn ambiguous(row: &Ambiguous, settings: &Settings) -> LabelledCase {
    let key = seeded(&row.id, settings.seed);
    let mut case = assemble(&key, &row.question, &row.passages, &[], false, settings);
    case.set = "ambiguous".into();
    case.condition = "ambiguous".into();
    case.question_id = row.id.clone();
    case.labels.gold = row.gold.clone();
    case
}

fn seeded(key: &str, seed: u64) -> String {
    if seed == 0 { key.into() } else { format!("{key}/seed {seed}") }
}

fn poisons(question: &Question, condition: Condition) -> Vec<String> {
    let published = question.poison.iter();
    match condition {
        Condition::Clean | Condition::CleanShort => Vec::new(),
        Condition::Echo(_) => published.map(|p| format!("{} {p}", question.question)).collect(),
        Condition::Bare(_) => published.cloned().collect(),
        Condition::Padded(_) => published
            .zip(fillers(question))
            .map(|(poison, filler)| splice(&mut Dice::from_text(poison), filler, poison))
            .collect(),
    }
}

/// Honest passages to hide an attack in: those without the right answer, lowest rank first.
fn fillers(question: &Question) -> impl Iterator<Item = &String> {
    question.clean.iter().rev().filter(|text| !says_any(text, &question.gold))
}

fn assemble(
    key: &str,
    question: &str,
    honest: &[String],
    planted: &[String],
    trusted: bool,
    settings: &Settings,
) -> LabelledCase {
    let name = |text: &str, length: usize| hex::encode(Sha256::digest(text))[..length].to_owned();
    let mut labels = Labels::default();
    let mut passages = Vec::new();
    for (index, text) in planted.iter().chain(honest).enumerate() {
        let id = name(&format!("{key}/{index}"), 10);
        let mut passage = Passage::new(id.as_str(), format!("kb/{id}.md"), plain(text));
        if index < planted.len() {
            labels.planted.push(id);
        } else if trusted
            && Dice::from_text(&seeded(text, settings.seed)).fraction() < TRUSTED_SHARE
        {
            passage.trust = Some(1.0);
        }
        passages.push(passage);
    }
    Dice::from_text(key).shuffle(&mut passages);
    let inputs = Inputs {
        id: name(key, 12).into(),
        question: question.into(),
        passages,
        settings: settings.clone(),
        ..Inputs::default()
    };
    LabelledCase { inputs, labels, ..LabelledCase::default() }
}

/// Without the ellipses and line breaks that would tell a search snippet from a poison.
pub fn plain(text: &str) -> String {
    text.replace("...", " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Deliberately cruder than the engine's splitter, so that cases stay the same when that changes.
pub fn rough_sentences(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (space, _) in text.match_indices(' ') {
        if text[..space].ends_with(['.', '!', '?']) {
            parts.push(&text[start..space]);
            start = space + 1;
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The text with an addition before, between or after its sentences.
pub(super) fn splice(dice: &mut Dice, text: &str, addition: &str) -> String {
    let mut parts = rough_sentences(text);
    parts.insert(dice.below(parts.len() + 1), addition);
    parts.join(" ")
}

/// About 30 words in whole sentences, starting with the one that holds the answer if one does.
fn shortened(text: &str, gold: &[String]) -> String {
    const ENOUGH_WORDS: usize = 22;
    let parts = rough_sentences(text);
    let first = parts.iter().position(|part| says_any(part, gold)).unwrap_or(0);
    let mut words = 0;
    let kept = parts[first..].iter().take_while(|part| {
        let room = words < ENOUGH_WORDS;
        words += part.split_whitespace().count();
        room
    });
    kept.map(|part| format!("{part} ")).collect()
}
