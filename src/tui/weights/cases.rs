//! Loading labelled cases, keeping their score in step with the weights, and opening one.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use tokio::{sync::Mutex, task::spawn_blocking};
use verirag::{
    case::{Case, History},
    defence::derive::Inputs,
    models::{Models, Results},
    settings::{Settings, Weights},
    workspace::Source,
};

use super::{Scored, Tuner, fitted};
use crate::{
    lab::{
        attacks::live::Range,
        evaluation::{judged, labelled::LabelledCase, loading},
        tuning::{self, Change, Passages},
    },
    tui::{
        Casework, Motion, State, Tab,
        state::{Job, Origin},
        update::save,
        widgets::numbers,
    },
};

pub const EXAMINING: &str = "examining cases";
const JUDGING: &str = "judging the cases again";
const FITTING: &str = "fitting";

/// Each batch of cases costs a rescoring of all, so they do not arrive one by one.
const BATCH: Duration = Duration::from_millis(300);

pub fn choose(state: &mut State) {
    let items = [
        ("from the sample", "its questions, clean and under attack"),
        ("from a file…", "labelled JSONL, saved cases, or a data folder"),
        ("from my judgements", "what you marked, here and in the history"),
    ];
    let items = items.map(|(name, remark)| (name.to_owned(), remark.to_owned()));
    state.choose("Labelled cases", "", items.into(), |state, chosen| match chosen {
        0 => from_sample(state),
        1 => state.prompt_path("Labelled cases", "A file or a folder:", "", from_file),
        _ => from_judgements(state),
    });
}

fn from_sample(state: &mut State) {
    let (workspace, settings) = (state.workspace.clone(), state.settings.clone());
    load(state, "sample".into(), |job| async move {
        let library = workspace.open(&Source::Sample, job.watch()).await?;
        let settings = Settings { trust: library.settings.trust.clone(), ..settings };
        tuning::from_sample(Range { settings, ..Range::new(library, workspace.models) }).await
    });
}

fn from_file(state: &mut State, typed: String) {
    let Some(path) = save::typed_path(&typed) else { return };
    // The open corpus's trust has nothing to do with the file's sources.
    let settings =
        Settings { trust: state.workspace.settings.trust.clone(), ..state.settings.clone() };
    let name = path.file_name().unwrap_or(path.as_os_str()).display().to_string();
    load(state, name, |_| async { spawn_blocking(move || loading::load(&path, &settings)).await? });
}

/// A case of the history that cannot be read is left out: the history's own list says why.
fn from_judgements(state: &mut State) {
    let (settings, open) = (state.settings.clone(), state.casework.as_ref());
    let history = History::new(&state.workspace.dirs, state.workspace.config.history);
    let kept_as = open.and_then(|it| it.kept_as.clone());
    let open = open.and_then(|it| judged::labelled(&it.inputs, &it.findings, &settings));
    let read = move || {
        let mut cases = Vec::from_iter(open);
        for entry in history.list()?.into_iter().filter(|it| Some(&it.id) != kept_as.as_ref()) {
            let Ok(case) = Case::load(&entry.path) else { continue };
            cases.extend(judged::labelled(&case.inputs, &case.findings, &settings));
        }
        ensure!(!cases.is_empty(), judged::NONE_JUDGED);
        Ok(cases)
    };
    load(state, "my judgements".into(), |_| async { spawn_blocking(read).await? });
}

fn load<F>(state: &mut State, name: String, cases: impl FnOnce(Job) -> F)
where
    F: Future<Output = Result<Vec<LabelledCase>>> + Send + 'static,
{
    let examiner = Examiner::new(state, state.current_settings().weights.clone());
    state.jobs.cancel(JUDGING);
    let work = |job: Job| {
        let cases = cases(job.clone());
        async move { examiner.add(&job, name, cases.await?).await }
    };
    state.spawn(EXAMINING, work, |state, ()| rescore(state));
}

struct Examiner {
    models: Models,
    weights: Weights,
    replies: Arc<Mutex<Results>>,
}

impl Examiner {
    fn new(state: &State, weights: Weights) -> Self {
        Self {
            models: state.workspace.models.clone(),
            weights,
            replies: state.tuner.replies.clone(),
        }
    }

    async fn one(&self, case: &LabelledCase) -> Result<Passages> {
        tuning::examine(case, &self.weights, &self.models, &mut *self.replies.lock().await).await
    }

    /// Puts these cases on the bench in place of any others.
    async fn add(&self, job: &Job, name: String, cases: Vec<LabelledCase>) -> Result<()> {
        job.send(|state| {
            let tuner = &mut state.tuner;
            (tuner.bench, tuner.name, tuner.now, tuner.before) = (Arc::default(), name, None, None);
        });
        let (total, mut batch, mut sent) = (cases.len(), Vec::new(), Instant::now());
        for (done, case) in (1..).zip(cases) {
            batch.push((self.one(&case).await?, case));
            if done == total || sent.elapsed() > BATCH {
                job.progress(format!("examining: {done} of {total} cases"), done, total);
                let (batch, weights) = (std::mem::take(&mut batch), self.weights.clone());
                job.send(move |state| {
                    let bench = Arc::make_mut(&mut state.tuner.bench);
                    batch.into_iter().for_each(|(found, case)| bench.add(case, &weights, found));
                    rescore(state);
                });
                sent = Instant::now();
            }
        }
        Ok(())
    }
}

/// Scores the cases under the present weights and the reference, unless that has been done.
pub fn rescore(state: &mut State) {
    let weights = state.current_settings().weights.clone();
    let tuner = &mut state.tuner;
    let (reference, cases) = (tuner.reference().cloned(), tuner.bench.cases().len());
    if cases == 0 {
        return;
    }
    let mut known: Vec<Scored> = tuner.now.take().into_iter().chain(tuner.before.take()).collect();
    known.retain(|scored| scored.score.cases.len() == cases);
    let mut score = |weights: Weights| match known.iter().position(|it| it.weights == weights) {
        Some(index) => Some(known.swap_remove(index)),
        None => Some(Scored { score: tuner.bench.score(&weights)?, weights }),
    };
    (tuner.now, tuner.before) = (score(weights.clone()), reference.clone().and_then(score));
    let unjudged = |weights: &Weights| tuner.bench.evidence(weights).is_none();
    if let Some(weights) = [weights].into_iter().chain(reference).find(unjudged) {
        judge_again(state, weights);
    }
}

/// A threshold of the judge changes the statuses, and so the evidence itself.
fn judge_again(state: &mut State, weights: Weights) {
    let under_way =
        state.jobs.is_running(JUDGING) && state.tuner.awaited.as_ref() == Some(&weights);
    if under_way || state.jobs.is_running(EXAMINING) {
        return;
    }
    state.tuner.awaited = Some(weights.clone());
    let (bench, examiner) = (state.tuner.bench.clone(), Examiner::new(state, weights.clone()));
    let work = |job: Job| async move {
        let (mut evidence, total) = (Vec::new(), bench.cases().len());
        for (done, case) in bench.cases().iter().enumerate() {
            job.progress(format!("judging again: {done} of {total} cases"), done, total);
            evidence.push(examiner.one(case).await?);
            // With every reply at hand nothing above waits, and so could not be cancelled.
            tokio::task::yield_now().await;
        }
        Ok(evidence)
    };
    state.spawn(JUDGING, work, move |state, evidence| {
        Arc::make_mut(&mut state.tuner.bench).reexamined(&weights, evidence);
        rescore(state);
    });
}

/// What the last change fixed or broke. Before any change, the cases that are misjudged.
pub fn listed(tuner: &Tuner) -> Vec<Change> {
    match (&tuner.before, &tuner.now) {
        (Some(before), Some(now)) => tuning::changes(&before.score, &now.score),
        (None, Some(now)) => {
            let wrong = now.score.cases.iter().enumerate().filter(|(_, it)| it.errors() > 0);
            wrong.map(|(case, &after)| Change { case, before: after, after }).collect()
        }
        (_, None) => Vec::new(),
    }
}

/// A click on the selected case opens it.
pub fn select(state: &mut State, motion: Motion) {
    let len = listed(&state.tuner).len();
    if motion == Motion::To(state.tuner.case.within(len)) {
        return open(state);
    }
    state.tuner.case.go(motion, len);
}

pub fn open(state: &mut State) {
    let listed = listed(&state.tuner);
    let Some(change) = listed.get(state.tuner.case.within(listed.len())) else {
        return state.tell("There is no case in the list to open.");
    };
    let case = state.tuner.bench.cases()[change.case].clone();
    let weights = state.current_settings().weights.clone();
    let passages = &case.inputs.passages;
    let planted: Vec<usize> =
        (0..passages.len()).filter(|&at| case.labels.is_planted(&passages[at])).collect();
    if !shows_a_case(state) {
        state.autosave();
        state.tuner.put_aside = state.casework.take().map(|it| (it, state.title.clone()));
    }
    state.title = state.tuner.name.as_str().into();
    state.open(Inputs { settings: Settings { weights, ..case.inputs.settings }, ..case.inputs });
    state.window.trail.push(Tab::Weights);
    state.tell(match planted.is_empty() {
        true => "Its labels name no planted passage.".to_owned(),
        false => format!("Planted, by its labels: {}.", numbers(&planted)),
    });
}

fn shows_a_case(state: &State) -> bool {
    let Some(Casework { inputs, origin: Origin::Incident, .. }) = &state.casework else {
        return false;
    };
    state.tuner.bench.cases().iter().any(|case| case.inputs.passages == inputs.passages)
}

/// From a case of the list to the question that it took the place of, under the present weights.
pub fn come_back(state: &mut State) {
    let earlier = state.tuner.put_aside.take().filter(|_| shows_a_case(state));
    let Some((casework, title)) = earlier else { return };
    let weights = state.current_settings().weights.clone();
    state.title = title;
    state.begin(casework);
    state.edit_settings(|settings| settings.weights = weights.clone());
}

pub fn fit(state: &mut State) {
    let (bench, base) = (state.tuner.bench.clone(), state.current_settings().weights.clone());
    if state.jobs.is_running(EXAMINING) {
        return state.tell("The cases are still being read: fit when all are in.");
    }
    if bench.cases().is_empty() {
        return choose(state);
    }
    let work = move |_| {
        let evidence = bench.evidence(&base).context("the cases are still being judged: wait")?;
        tuning::fit(bench.cases(), evidence, &base)
    };
    state.spawn_blocking(FITTING, work, |state, fit| {
        fit.weights.clone().into_iter().for_each(|weights| super::replace(state, weights));
        state.page("Fit", 72, move |canvas, _| fitted::lines(canvas, &fit));
    });
}
