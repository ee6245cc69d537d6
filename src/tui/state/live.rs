//! Keeps the findings in step with the inputs and the replies.

use std::sync::Arc;

use verirag::{
    case::{Details, Mask},
    corpus::Passage,
    defence::derive::{Derived, Inputs, derive},
    findings::{Answer, Findings, Verdict},
    models::{Outcome, Results, Stage},
    scheduler::Event,
    settings::Settings,
    text::Text,
};

use super::{Casework, Effect, Origin, Snapshot, State, jobs::Progress};
use crate::tui::{scope, syntax};

/// Some thousands of passages' worth. Past it, a new question starts afresh.
const MOST_RESULTS: usize = 20_000;

impl State {
    /// Puts an investigation on screen in place of the present one, which is saved first.
    pub fn begin(&mut self, casework: Casework) {
        self.close();
        self.casework = Some(casework);
        self.forget_failures();
        self.settle();
    }

    /// Ends the present investigation.
    pub fn close(&mut self) {
        self.autosave();
        self.abandon_search();
        (self.casework, self.request, self.replies.stopped, self.secrets.revealed) =
            (None, None, false, false);
        self.window.scroll = Default::default();
        self.replies.streams.clear();
        self.look.syntax.clear();
        self.effects.push(Effect::Want(Vec::new()));
        if self.replies.results.len() > MOST_RESULTS {
            self.replies.results = Arc::default();
        }
    }

    /// Applies a decision of the analyst's. It is saved at once, and the findings follow.
    pub fn revise(&mut self, change: impl FnOnce(&mut Casework)) {
        let Some(casework) = &mut self.casework else { return };
        change(casework);
        casework.keep();
        casework.steered = true;
        casework.chosen = casework.statement().map(|(index, _)| index);
        self.replies.stopped = false;
        self.settle();
        self.autosave();
    }

    /// Changes the settings of this question and of later ones.
    pub fn edit_settings(&mut self, edit: impl Fn(&mut Settings)) {
        edit(&mut self.settings);
        if let Some(casework) = &mut self.casework {
            edit(&mut casework.inputs.settings);
        }
        self.replies.stopped = false;
        self.refresh();
    }

    /// Has the findings derived again before they are next read.
    pub fn refresh(&mut self) {
        if let Some(casework) = &mut self.casework {
            (casework.stale, casework.unsaved) = (true, true);
        }
    }

    pub fn forget_failures(&mut self) {
        self.results_mut().retain(|_, outcome| !matches!(outcome, Outcome::Failed(_)));
    }

    pub fn hear(&mut self, event: Event) {
        match event {
            Event::Finished(key, outcome) => {
                self.replies.streams.retain(|(streaming, _)| *streaming != key);
                self.results_mut().insert(key, outcome);
                self.refresh();
            }
            Event::Token(key, text) => {
                self.replies.streams.retain(|(streaming, _)| *streaming != key);
                self.replies.streams.push((key, text));
            }
            Event::Progress(loading) => self.replies.loading = loading,
        }
    }

    /// Derives the findings if anything has changed. It runs before every action and frame, so
    /// neither ever sees a stale verdict, and a burst of replies costs one derivation.
    pub fn settle(&mut self) {
        self.derive_if_stale();
        scope::follow(self);
    }

    fn derive_if_stale(&mut self) {
        let results = self.results().clone();
        let Some(casework) = &mut self.casework else { return };
        let stale = std::mem::take(&mut casework.stale);
        if stale {
            let stored = casework.unchanged_case().map(|(case, _)| &case.findings);
            let Derived { findings, wanted, .. } = match stored {
                Some(findings) if findings.certificate.verdict != Verdict::Pending => {
                    Derived { findings: findings.clone(), ..Derived::default() }
                }
                _ => derive(&casework.inputs, &results),
            };
            if findings.answer.text != casework.findings.answer.text {
                casework.chosen = None;
            }
            (casework.findings, casework.needed) = (findings, wanted);
        }
        let focus = casework.focus_on(self.window.tab);
        if !stale && focus == casework.focus {
            return;
        }
        casework.focus = focus;
        let mut wanted = casework.needed.clone();
        let explained = focus.map(|statement| {
            let mut inputs = casework.inputs.clone();
            inputs.overrides.in_question = Some(statement);
            let other = derive(&inputs, &results);
            wanted.extend(other.wanted.into_iter().filter(|call| !casework.needed.contains(call)));
            explaining(casework.findings.clone(), other.findings)
        });
        let (findings, detectors) =
            (explained.as_ref().unwrap_or(&casework.findings), &self.settings.detectors);
        let mask = Mask::of(findings, detectors);
        casework.shown = for_screen(findings, &mask, self.secrets.revealed);
        self.secrets.set_mask(mask);
        if let Some(rival) = &mut casework.rival {
            let answerer = rival.answerer.clone();
            let settings = Settings { answerer, ..casework.inputs.settings.clone() };
            let other = derive(&Inputs { settings, ..casework.inputs.clone() }, &results);
            let mask = Mask::of(&other.findings, detectors);
            rival.shown = for_screen(&other.findings, &mask, self.secrets.revealed);
            wanted.extend(other.wanted);
        }
        casework.tree.rebuild(&casework.shown);
        casework.cursors.answer.index =
            casework.chosen.or(casework.findings.in_question).unwrap_or(0);
        if !casework.steered {
            casework.cursors.evidence.index = gravest(&casework.findings);
        }
        if wanted.is_empty() && !matches!(casework.origin, Origin::Case { .. }) {
            casework.took.get_or_insert_with(|| casework.started.elapsed());
        }
        self.replies.streams.retain(|(key, _)| wanted.iter().any(|call| call.key() == *key));
        self.effects.push(Effect::Want(if self.replies.stopped {
            Vec::new()
        } else {
            wanted.clone()
        }));
        let done = wanted.is_empty();
        casework.wanted = wanted;
        if done {
            self.autosave();
            self.colour_passages();
        }
    }

    /// All that a case of the present investigation needs.
    pub fn snapshot(&self) -> Option<Snapshot> {
        let casework = self.casework.as_ref()?;
        let case = casework.unchanged_case().map(|(case, _)| case);
        Some(Snapshot {
            foreign: case.filter(|case| case.revision.foreign().is_some()).cloned(),
            id: casework.kept_as.clone().unwrap_or_default(),
            inputs: casework.inputs.clone(),
            results: self.results().clone(),
            details: Details { models: Some(self.workspace.models.clone()), ..casework.details() },
        })
    }

    pub fn autosave(&mut self) {
        if let Some(casework) =
            self.casework.as_mut().filter(|it| it.unsaved && it.kept_as.is_some())
        {
            casework.unsaved = false;
            self.effects.extend(self.snapshot().map(|it| Effect::Autosave(Box::new(it))));
        }
    }

    fn colour_passages(&mut self) {
        let all = self.casework.iter().flat_map(|it| it.shown.all_passages()).map(|it| &it.passage);
        let new: Vec<Passage> =
            all.filter(|it| !self.look.syntax.contains_key(&it.text)).cloned().collect();
        if new.is_empty() {
            return;
        }
        self.look.syntax.extend(new.iter().map(|passage| (passage.text.clone(), Vec::new())));
        self.quietly(
            move || Ok(Vec::from_iter(new.iter().map(|it| (it.text.clone(), syntax::tokens(it))))),
            |state, coloured| state.look.syntax.extend(coloured),
        );
    }

    pub fn results(&self) -> &Arc<Results> {
        match self.casework.as_ref().map(|casework| &casework.origin) {
            Some(Origin::Case { results, .. }) => results,
            _ => &self.replies.results,
        }
    }

    fn results_mut(&mut self) -> &mut Results {
        Arc::make_mut(match self.casework.as_mut().map(|casework| &mut casework.origin) {
            Some(Origin::Case { results, .. }) => results,
            _ => &mut self.replies.results,
        })
    }

    /// Other findings on the present question, as the screen may show them.
    pub fn for_screen(&self, findings: &Findings) -> Findings {
        for_screen(findings, &self.secrets.mask, self.secrets.revealed)
    }

    /// What has arrived so far of a pending answer.
    pub fn stream_of(&self, answer: &Answer) -> Option<&Text> {
        self.replies
            .streams
            .iter()
            .find(|(key, _)| Some(key) == answer.call.as_ref())
            .map(|(_, text)| text)
    }

    pub fn latest_stream(&self) -> Option<&Text> {
        self.replies.streams.last().map(|(_, text)| text)
    }

    /// The models that are being fetched or loaded.
    pub fn download(&self) -> Option<Progress> {
        let (mut fetched, mut size, mut names) = (0, 0, Vec::new());
        for progress in &self.replies.loading {
            if let Stage::Downloading { done, total } = progress.stage {
                (fetched, size) = (fetched + done, size + total);
                names.push(progress.model);
            }
        }
        if size == 0 {
            return self.replies.loading.first().map(|progress| (format!("{progress}…"), None));
        }
        let [done, total] = [fetched, size].map(|bytes| bytes / 1_000_000);
        let label = format!("downloading {}: {done} of {total} MB", names.join(", "));
        Some((label, Some(fetched as f32 / size as f32)))
    }
}

/// The findings with the culprits and the influence of `other`, which has another statement in
/// question. The finding and the verdict never move with the selection.
fn explaining(mut findings: Findings, other: Findings) -> Findings {
    for (ours, theirs) in findings.passages.iter_mut().zip(&other.passages) {
        (ours.loo, ours.shapley, ours.culprit) = (theirs.loo, theirs.shapley, theirs.culprit);
    }
    Findings { in_question: other.in_question, attribution: other.attribution, ..findings }
}

fn for_screen(findings: &Findings, mask: &Mask, revealed: bool) -> Findings {
    let mut shown = if revealed { findings.clone() } else { mask.findings(findings) };
    shown.answer.call.clone_from(&findings.answer.call);
    shown.repaired.call.clone_from(&findings.repaired.call);
    if let Some((shown, reported)) = shown.reported.as_mut().zip(findings.reported.as_ref()) {
        shown.own.call.clone_from(&reported.own.call);
    }
    shown
}

/// The first passage among those with most against them.
fn gravest(findings: &Findings) -> usize {
    let states = |index| findings.statement_in_question().is_some_and(|it| it.is_stated_by(index));
    let rank = |&index: &usize| {
        let it = &findings.passages[index];
        (it.harmful, it.is_alarm(), it.culprit, states(index))
    };
    (0..findings.passages.len()).rev().max_by_key(rank).unwrap_or(0)
}
