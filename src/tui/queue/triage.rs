//! What is kept of an incident once it has been investigated: a few short strings, so that a
//! file of any length fits in memory. They are masked here, while its secrets are still known.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use futures_util::{StreamExt, stream};
use verirag::{
    case,
    corpus::Passage,
    findings::{Finding, Findings, PassageFinding, Verdict},
    import::Prepare,
    models::{Models, cores},
    scheduler,
    settings::Settings,
    text::{Text, sentences, words},
};

use super::origin::Origin;
use crate::tui::state::Job;

/// The most characters kept of any text.
const LONGEST: usize = 240;

pub struct Triage {
    pub finding: Finding,
    /// The analyst has marked a statement or a passage of it.
    pub marked: bool,
    /// None for an error, whose cause is the summary.
    pub verdict: Option<Verdict>,
    pub question: Option<Text>,
    pub summary: Text,
    pub answer: Option<Text>,
    pub repaired: Option<Text>,
    /// The highest probability that one of its passages was planted.
    pub harm: f32,
    pub culprits: Vec<Culprit>,
    /// The [`keys`] of all its passages, to tell whether a new mark may bear on it.
    pub passages: Vec<u64>,
}

/// A passage that the finding accuses, or that has leaked.
#[derive(Clone)]
pub struct Culprit {
    /// From its words, since traces give one passage different ids and different ones the same.
    pub key: u64,
    pub name: Text,
    pub excerpt: Text,
}

impl Triage {
    pub fn of(findings: &Findings, settings: &Settings) -> Self {
        let shown = case::masked(findings, &settings.detectors);
        let accused = findings.accused();
        let both = findings.all_passages().zip(shown.all_passages()).enumerate();
        let blamed = both.filter(|(index, (raw, _))| accused.contains(index) || raw.leak.is_some());
        let mut culprits: Vec<_> = blamed.map(|(_, both)| Culprit::of(both)).collect();
        let after = if shown.is_prose() {
            shown.repaired.short.as_ref().map(|_| &shown.repaired.text)
        } else {
            shown.repaired.short.as_ref()
        };
        culprits.sort_by_key(|culprit| (culprit.key, culprit.name.clone()));
        culprits.dedup_by_key(|culprit| culprit.key);
        culprits.sort_by_key(|culprit| culprit.name.clone());
        Self {
            finding: findings.finding,
            marked: findings.answer.sentences.iter().any(|one| one.marked_wrong)
                || findings.all_passages().any(|found| found.judged_planted.is_some()),
            passages: findings.all_passages().flat_map(|found| keys(&found.passage)).collect(),
            verdict: Some(findings.certificate.verdict),
            question: Some(short(shown.question.raw())),
            summary: shown.summary.clone(),
            answer: shown.gist().map(|text| short(text.raw())),
            repaired: after.map(|text| short(text.raw())),
            harm: findings.passages.iter().map(|it| it.harm).fold(0.0, f32::max),
            culprits,
        }
    }

    pub fn error(error: &anyhow::Error) -> Self {
        Self {
            finding: Finding::Inconclusive,
            marked: false,
            passages: Vec::new(),
            verdict: None,
            question: None,
            summary: format!("{error:#}").into(),
            answer: None,
            repaired: None,
            harm: 0.0,
            culprits: Vec::new(),
        }
    }
}

impl Culprit {
    fn of((raw, shown): (&PassageFinding, &PassageFinding)) -> Self {
        let passage = &shown.passage;
        let alarm = shown.detections.iter().find(|found| found.is_alarm());
        let mut sentences = sentences(passage.text.raw()).into_iter();
        let first = alarm.and_then(|found| sentences.find(|it| it.overlaps(found.span)));
        let start = first.and_then(|sentence| passage.text.raw().get(sentence.start..));
        Self {
            key: keys(&raw.passage)[0],
            name: short(
                if passage.source.is_blank() { &passage.id } else { &passage.source }.raw(),
            ),
            excerpt: short(start.unwrap_or(passage.text.raw())),
        }
    }
}

/// A hash of its words, and one of its file's name if it has one.
pub fn keys(passage: &Passage) -> Vec<u64> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let file = passage.source.raw().rsplit('/').next().filter(|name| !name.is_empty());
    let words = hasher.hash_one(words(passage.text.raw()));
    [words].into_iter().chain(file.map(|name| hasher.hash_one(name))).collect()
}

fn short(text: &str) -> Text {
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Investigates these incidents a few at a time, and reports each to the screen.
pub async fn run(
    job: Job,
    todo: Vec<(usize, Origin)>,
    total: usize,
    prepare: Prepare,
    settings: Settings,
    models: Models,
) {
    let mut done = total - todo.len();
    let context = Arc::new((prepare, settings, models));
    // Dropping the set aborts its tasks, so stopping the job stops their model calls.
    let one = |(index, origin): (usize, Origin)| {
        let (mut task, context) = (tokio::task::JoinSet::new(), context.clone());
        task.spawn(async move {
            let (prepare, settings, models) = &*context;
            let prepare = prepare.clone();
            let inputs = tokio::task::spawn_blocking(move || prepare(origin.read()?)).await??;
            let (derived, _) = scheduler::investigate(models, &inputs).await;
            anyhow::Ok(Triage::of(&derived.findings, settings))
        });
        async move { (index, task.join_next().await.expect("one task was started")) }
    };
    let mut finished = stream::iter(todo).map(one).buffer_unordered(cores());
    while let Some((index, outcome)) = finished.next().await {
        let triage =
            outcome.map_err(Into::into).flatten().unwrap_or_else(|error| Triage::error(&error));
        job.send(move |state| {
            if let Some(queue) = &mut state.queue {
                queue.list.record(index, triage);
            }
        });
        done += 1;
        job.progress(format!("triage: {done} of {total} incidents"), done, total);
    }
}
