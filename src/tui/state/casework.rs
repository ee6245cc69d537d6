//! One question under investigation, with the analyst's place in it and what can be undone.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use verirag::{
    case::{Case, Details, History, Note, Verification},
    defence::derive::Inputs,
    findings::{AnswerSentence, Findings, PassageFinding},
    models::{Call, Results},
    settings::{Answerer, Overrides},
    text::Text,
};

use super::Tree;
use crate::tui::{Tab, widgets::Cursor};

pub struct Casework {
    /// Change them through `State::revise`, or the findings go stale.
    pub inputs: Inputs,
    pub origin: Origin,
    /// With secrets in place. For deciding, never for drawing.
    pub findings: Findings,
    /// The findings as the screen may show them, explaining the selected statement where the tab does.
    pub shown: Findings,
    pub tree: Tree,
    /// The calls that the findings, or the rival's, still wait for.
    pub wanted: Vec<Call>,
    /// A second model on the same passages.
    pub rival: Option<Rival>,
    pub notes: Vec<Note>,
    /// For a case: a sentence on each passage that its corpus no longer holds as it was.
    pub changed: Vec<Text>,
    pub undo: Vec<Overrides>,
    pub redo: Vec<Overrides>,
    pub cursors: Cursors,
    pub heat_map_turns: usize,
    /// Until the analyst moves, the selection rests on the gravest passage.
    pub steered: bool,
    /// The statement that the analyst has selected. It is no decision, and is not saved.
    pub chosen: Option<usize>,
    /// The statement that `shown` explains, where that is not the findings' own.
    pub(super) focus: Option<usize>,
    /// Of the wanted calls, those that `findings` waits for.
    pub(super) needed: Vec<Call>,
    pub started: Instant,
    /// From asking to the first complete findings.
    pub took: Option<Duration>,
    /// Its name in the history, once the analyst has asked it or worked on it.
    pub kept_as: Option<String>,
    pub(super) stale: bool,
    pub(super) unsaved: bool,
}

pub enum Origin {
    /// Retrieved from the corpus of this name.
    Corpus(Text),
    Incident,
    Case {
        case: Arc<Case>,
        results: Arc<Results>,
        verification: Verification,
    },
}

pub struct Rival {
    pub answerer: Answerer,
    pub shown: Findings,
}

#[derive(Default)]
pub struct Cursors {
    /// The selected passage, which the other tabs follow.
    pub evidence: Cursor,
    pub influence: Cursor,
    pub provenance: Cursor,
    pub repair: Cursor,
    pub certificate: Cursor,
    pub answer: Cursor,
    pub compare: Cursor,
}

/// All that a case is made from, to be sent to another thread.
pub struct Snapshot {
    pub id: String,
    pub(super) inputs: Inputs,
    pub(super) results: Arc<Results>,
    pub(super) details: Details,
    /// The case of another revision whose findings are on screen.
    pub(super) foreign: Option<Arc<Case>>,
}

impl Snapshot {
    /// Masked, whatever the screen reveals. Too slow for the drawing thread.
    pub fn case(&self) -> Case {
        match &self.foreign {
            Some(case) => Case::clone(case).annotated(self.details.notes.clone()),
            None => Case::new(&self.inputs, &self.results, self.details.clone()),
        }
    }
}

impl Casework {
    pub fn new(inputs: Inputs, origin: Origin) -> Self {
        Self {
            inputs,
            origin,
            findings: Findings::default(),
            shown: Findings::default(),
            tree: Tree::default(),
            wanted: Vec::new(),
            rival: None,
            notes: Vec::new(),
            changed: Vec::new(),
            undo: Vec::new(),
            redo: Vec::new(),
            cursors: Cursors::default(),
            heat_map_turns: 0,
            steered: false,
            chosen: None,
            focus: None,
            needed: Vec::new(),
            started: Instant::now(),
            took: None,
            kept_as: None,
            stale: true,
            unsaved: false,
        }
    }

    /// Showing findings that nothing was derived for.
    #[cfg(test)]
    pub fn with_findings(inputs: Inputs, findings: Findings) -> Self {
        let mut casework = Self::new(inputs, Origin::Incident);
        casework.tree.rebuild(&findings);
        Self { shown: findings.clone(), findings, stale: false, ..casework }
    }

    /// From now on, every change goes into the history.
    pub fn keep(&mut self) {
        self.kept_as.get_or_insert_with(History::new_id);
        (self.stale, self.unsaved) = (true, true);
    }

    /// The selected statement as it is shown, with its index: the analyst's choice, or else the
    /// one in question.
    pub fn statement(&self) -> Option<(usize, &AnswerSentence)> {
        let sentences = &self.shown.answer.sentences;
        let index = self.cursors.answer.within(sentences.len());
        Some((index, sentences.get(index)?))
    }

    /// Selects a statement, and with it the passage that it comes from.
    pub fn choose(&mut self, index: usize) {
        let Some(sentence) = self.shown.answer.sentences.get(index) else { return };
        (self.chosen, self.cursors.answer.index) = (Some(index), index);
        if let Some(cited) = sentence.support.first().or(sentence.against.first()) {
            (self.cursors.evidence.index, self.steered) = (cited.passage, true);
        }
    }

    /// The statement to explain on a tab, if it is another than the findings explain. The findings
    /// of a case that cannot be recomputed stay as they were signed.
    pub(super) fn focus_on(&self, tab: Tab) -> Option<usize> {
        let signed =
            self.unchanged_case().is_some_and(|(_, checked)| checked.reproduced != Some(true));
        let other = |&index: &usize| Some(index) != self.findings.in_question;
        self.chosen.filter(other).filter(|_| tab.follows_statement() && !signed)
    }

    /// The selected passage as it is shown, with its index.
    pub fn selected(&self) -> Option<(usize, &PassageFinding)> {
        let index = self.cursors.evidence.within(self.shown.all_passages().count());
        Some((index, self.shown.passage(index)?))
    }

    /// The selected passage with its true id, source and text.
    pub fn selected_raw(&self) -> Option<(usize, &PassageFinding)> {
        let (index, _) = self.selected()?;
        Some((index, self.findings.passage(index)?))
    }

    /// The case that this came from, while nothing in its evidence has been changed.
    pub fn unchanged_case(&self) -> Option<(&Arc<Case>, &Verification)> {
        match &self.origin {
            Origin::Case { case, verification, .. } if case.inputs == self.inputs => {
                Some((case, verification))
            }
            _ => None,
        }
    }

    /// Why a case cannot be taken at its word, if so.
    pub fn doubt(&self) -> Option<String> {
        let Origin::Case { verification, .. } = &self.origin else { return None };
        (!verification.verified).then(|| format!("This case is {}", verification.summary()))
    }

    pub(super) fn details(&self) -> Details {
        let mut notes = self.notes.clone();
        let corpus = match &self.origin {
            Origin::Corpus(name) => Some(name.clone()),
            Origin::Incident => None,
            Origin::Case { case, verification, .. } => {
                // Saving signs it anew, which must not hide that nobody vouched for its replies.
                let doubt = || format!("Made from a case that was {}", verification.summary());
                notes.extend((!verification.verified).then(|| Note::now(&doubt())));
                case.corpus.clone()
            }
        };
        Details { notes, corpus, ..Details::default() }
    }
}
