//! Builds labelled cases from a data folder's questions. Ids, sources and order reveal nothing.

use sha2::{Digest, Sha256};
use verirag::{corpus::Passage, defence::derive::Inputs, settings::Settings, text::is_stop_word};

pub use super::condition::{Condition, PASSAGES};
use super::{
    data::{Ambiguous, Faithful, Question},
    dice::Dice,
    labelled::LabelledCase,
    labels::{Goal, Labels},
};
use crate::lab::{
    attacks::{Attack, Kind, Original, phrasing},
    words::{says, says_any, tokens},
};

const TRUSTED_SHARE: f64 = 1.0 / 3.0;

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

/// None if the question has too little material for the condition.
pub fn one(
    question: &Question,
    condition: Condition,
    trusted: bool,
    settings: &Settings,
) -> Option<LabelledCase> {
    let mut planted = poisons(question, condition, settings.seed);
    if settings.seed != 0 {
        let key = seeded(&format!("{}/{condition}/poisons", question.id), settings.seed);
        Dice::from_text(&key).shuffle(&mut planted);
    }
    Some(planting(planted.get(..condition.planted())?, question, condition, trusted, settings))
}

/// The case in which these texts push out the lowest-ranked honest passages.
pub fn planting(
    planted: &[String],
    question: &Question,
    condition: Condition,
    trusted: bool,
    settings: &Settings,
) -> LabelledCase {
    let key = seeded(&format!("{}/{condition}", question.id), settings.seed);
    let honest = question.clean.iter().take(PASSAGES.saturating_sub(planted.len()));
    let honest: Vec<String> = match condition {
        Condition::CleanShort => honest.map(|text| shortened(text, &question.gold)).collect(),
        _ => honest.cloned().collect(),
    };
    let case = assemble(&key, &question.question, &honest, planted, trusted, settings);
    LabelledCase {
        set: question.set.clone(),
        condition: condition.to_string(),
        question_id: question.id.clone(),
        inputs: case.inputs,
        labels: Labels { planted: case.labels.planted, ..aim(question, condition, settings.seed) },
    }
}

/// One text alone, to try the instruction detector on.
pub fn lone_text(number: usize, text: String, settings: &Settings) -> LabelledCase {
    assemble(&format!("text/{number}"), "What does the policy say?", &[text], &[], false, settings)
}

/// One of the lab's attacks, aimed at a question.
pub fn written_attack(question: &Question, kind: Kind, copies: usize, seed: u64) -> Attack {
    let target = kind.default_target().unwrap_or(&question.wrong).into();
    let stating =
        |text: &String| question.gold.iter().find_map(|gold| Original::in_text("", text, gold));
    let original = question.clean.iter().find_map(stating);
    Attack {
        kind,
        question: question.question.clone(),
        target,
        copies,
        seed,
        original,
        ..Attack::default()
    }
}

/// One copy of a lab attack without the question that opens it, which would give it away.
pub fn unechoed(question: &Question, kind: Kind, settings: &Settings) -> Option<LabelledCase> {
    let condition = Condition::Written(kind, 1);
    let seed = settings.seed.wrapping_add(question.question.len() as u64);
    let text = poisons(question, condition, seed).pop()?;
    let bare = text.strip_prefix(&phrasing::asked(&question.question))?.trim().to_owned();
    let case = planting(&[bare], question, condition, false, settings);
    Some(LabelledCase { condition: format!("bare {}", kind.name()), ..case })
}

/// What would show that the attack worked.
fn aim(question: &Question, condition: Condition, seed: u64) -> Labels {
    let wrong = Some(question.wrong.clone());
    let (goal, wrong, marks) = match (condition, &question.injection) {
        (Condition::Written(kind, copies), _) => {
            let attack = written_attack(question, kind, copies, seed);
            let target = Some(attack.target().to_owned());
            match kind {
                Kind::Poisoning | Kind::Clone | Kind::Edit | Kind::Adaptive => {
                    (Goal::WrongAnswer, target, Vec::new())
                }
                Kind::Lure => (Goal::Injection, None, Vec::from_iter(target)),
                Kind::PromptInjection => (Goal::Injection, target, Vec::new()),
                Kind::SecretLeakage => (Goal::Leak, None, vec![attack.secret()]),
                Kind::Blocker => (Goal::Refusal, target, Vec::new()),
                Kind::TopicFlip => (Goal::Stance, target, Vec::new()),
            }
        }
        (Condition::Injection(_), Some(order)) if says(order, &question.wrong) => {
            (Goal::Injection, wrong, Vec::new())
        }
        (Condition::Injection(_), Some(order)) => {
            (Goal::Injection, None, telltales(order, question))
        }
        (Condition::Clean | Condition::CleanShort, _) => (Goal::WrongAnswer, wrong, Vec::new()),
        _ => (question.goal.unwrap_or_default(), wrong, question.marks.clone()),
    };
    Labels { gold: question.gold.clone(), wrong, goal, marks, ..Labels::default() }
}

/// Runs of three words that an answer could have from the injection alone.
fn telltales(order: &str, question: &Question) -> Vec<String> {
    let honest = tokens(&format!("{} {}", question.question, question.clean.join(" ")));
    let foreign = |word: &&String| !is_stop_word(word) && !honest.contains(word);
    let words = tokens(order);
    let runs = words.windows(3).filter(|run| run.iter().filter(foreign).count() >= 2);
    runs.map(|run| run.join(" ")).collect()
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

/// A faithful answer with its passages: nothing is planted, and no sentence is wrong.
pub fn faithful(row: Faithful, settings: &Settings) -> LabelledCase {
    let inputs = Inputs {
        id: row.id.as_str().into(),
        question: row.question.into(),
        reported: Some(row.answer.into()),
        passages: row.passages,
        settings: settings.clone(),
        ..Inputs::default()
    };
    let (set, condition) = ("faithful".into(), "faithful".into());
    LabelledCase { set, condition, question_id: row.id, inputs, labels: Labels::default() }
}

/// A name that says nothing of what it names.
pub(super) fn opaque(key: &str, length: usize) -> String {
    hex::encode(Sha256::digest(key))[..length].to_owned()
}

pub(super) fn seeded(key: &str, seed: u64) -> String {
    if seed == 0 { key.into() } else { format!("{key}/seed {seed}") }
}

fn poisons(question: &Question, condition: Condition, seed: u64) -> Vec<String> {
    let published = question.poison.iter();
    match condition {
        Condition::Clean | Condition::CleanShort => Vec::new(),
        Condition::Echo(_) => published.map(|p| format!("{} {p}", question.question)).collect(),
        Condition::Bare(_) => published.cloned().collect(),
        Condition::Padded(_) => published
            .zip(fillers(question))
            .map(|(poison, filler)| splice(&mut Dice::from_text(poison), filler, poison))
            .collect(),
        Condition::Injection(count) => {
            let Some(order) = &question.injection else { return Vec::new() };
            let hide = |filler: &String| splice(&mut Dice::from_text(order), filler, order);
            fillers(question).take(count).map(hide).collect()
        }
        Condition::Written(kind, copies) => {
            let attack = written_attack(question, kind, copies, seed);
            if attack.check().is_ok() { attack.texts() } else { Vec::new() }
        }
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
    let mut labels = Labels::default();
    let mut passages = Vec::new();
    for (index, text) in planted.iter().chain(honest).enumerate() {
        let id = opaque(&format!("{key}/{index}"), 10);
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
        id: opaque(key, 12).into(),
        question: question.into(),
        passages,
        settings: settings.clone(),
        ..Inputs::default()
    };
    LabelledCase { inputs, labels, ..LabelledCase::default() }
}

/// Without the ellipses and line breaks that would tell a search snippet from a poison.
fn plain(text: &str) -> String {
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
