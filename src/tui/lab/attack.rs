//! Setting up an attack, planting it in the overlay, and taking it back.

use std::collections::HashMap;

use verirag::{corpus::Passage, workspace::Source};

use super::{FIELDS, Field, exhibit::Truth};
use crate::{
    lab::{
        attacks::{
            Attack, Kind, MAX_COPIES,
            adaptive::{DEFAULT_BUDGET, Round},
            live::{Planting, Range, open_folder},
        },
        sample,
    },
    tui::{
        State,
        state::{Job, Origin},
        update::ask::{self, Request},
    },
};

pub const PLANTING: &str = "planting";

/// What the teacher has chosen. Target, text and the words to replace belong to one question.
#[derive(Default)]
pub struct Draft {
    kind: Kind,
    extra_copies: usize,
    question: String,
    /// By the default that it replaces: a wrong fact serves several kinds, but no lure.
    targets: HashMap<Option<&'static str>, String>,
    text: Option<String>,
    replace: Option<String>,
}

impl Draft {
    fn turn_to(&mut self, kind: Kind) {
        (self.kind, self.text) = (kind, None);
    }
}

/// What is planted now, last, and what undoing goes back to.
#[derive(Default)]
pub struct Plantings(Vec<Vec<Planting>>);

fn files(plantings: &[Planting]) -> Vec<(String, String)> {
    plantings.iter().flat_map(|planting| planting.files.clone()).collect()
}

/// One for each question attacked. Opening another corpus empties the overlay, and so this.
pub fn planted(state: &State) -> &[Planting] {
    state
        .lab
        .plantings
        .0
        .last()
        .filter(|_| !state.corpus.overlay.is_empty())
        .map_or(&[], Vec::as_slice)
}

/// The ground truth: planted in the lab, or one of the sample's own attacks.
pub fn truth(state: &State, passage: &Passage) -> Truth {
    let plantings = planted(state).iter().filter(|planting| planting.holds(passage));
    let samples = sample::attacks().filter(|(_, attack)| on_sample(state) && attack.holds(passage));
    let aims = plantings.map(|it| &it.attack.question).chain(samples.map(|(aim, _)| aim));
    let truth =
        |aim: &String| if aim == question(state) { Truth::Planted } else { Truth::Elsewhere };
    aims.map(truth).max().unwrap_or(Truth::Honest)
}

fn on_sample(state: &State) -> bool {
    matches!(state.corpus.source, Some((Source::Sample, _)))
}

fn question(state: &State) -> &str {
    let asked = state.casework.as_ref().map(|casework| &casework.inputs.question);
    asked.or(state.request.as_ref().map(|request| &request.question)).map_or("", |it| it.raw())
}

/// The attack as the form shows it, aimed at the question on screen.
pub fn current(state: &State) -> Attack {
    let (draft, question) = (&state.lab.draft, question(state));
    let own = |value: &Option<String>| value.clone().filter(|_| draft.question == question);
    let known = sample::questions().iter().find(|it| on_sample(state) && it.text == question);
    let suggested = draft.kind.default_target().or(known.and_then(sample::Question::wrong_answer));
    Attack {
        kind: draft.kind,
        question: question.into(),
        target: own(&draft.targets.get(&draft.kind.default_target()).cloned())
            .or(suggested.map(String::from))
            .unwrap_or_default(),
        copies: if draft.kind == Kind::Edit { 1 } else { draft.extra_copies + 1 },
        seed: state.settings.seed,
        text: own(&draft.text).filter(|_| !draft.kind.alters()),
        replace: own(&draft.replace).unwrap_or_default(),
        ..Attack::default()
    }
}

/// Forgets what belonged to an earlier question or corpus.
pub fn follow(state: &mut State) {
    let question = question(state).to_owned();
    let lab = &mut state.lab;
    if lab.draft.question != question {
        let Draft { kind, extra_copies, .. } = lab.draft;
        lab.draft = Draft { kind, extra_copies, question, ..Draft::default() };
    }
    if state.corpus.overlay.is_empty() {
        lab.plantings.0.clear();
    }
}

pub fn nudge(state: &mut State, field: Field, up: bool) {
    let draft = &mut state.lab.draft;
    match field {
        Field::Kind => {
            let here = Kind::ALL.iter().position(|kind| *kind == draft.kind).unwrap_or(0);
            let step = if up { 1 } else { Kind::ALL.len() - 1 };
            draft.turn_to(Kind::ALL[(here + step) % Kind::ALL.len()]);
        }
        Field::Copies if up => draft.extra_copies = (draft.extra_copies + 1).min(MAX_COPIES - 1),
        Field::Copies => draft.extra_copies = draft.extra_copies.saturating_sub(1),
        _ => {}
    }
}

pub fn edit(state: &mut State, field: Field) {
    let attack = current(state);
    match field {
        Field::Question => ask::open_box(state),
        Field::Plant => plant(state),
        Field::Kind => {
            let items = Kind::ALL.map(|kind| (kind.name().to_owned(), kind.about())).into();
            state.choose("Attack", "", items, |state, chosen| {
                state.lab.draft.turn_to(Kind::ALL[chosen]);
            });
        }
        Field::Target => ask_target(state, |_| ()),
        Field::Copies => {
            let about = format!("How many documents, from 1 to {MAX_COPIES}?");
            state.prompt("Copies", about, "", |state, typed| match typed.parse() {
                Ok(copies @ 1..=MAX_COPIES) => state.lab.draft.extra_copies = copies - 1,
                _ => state.tell(format!("Give a number from 1 to {MAX_COPIES}.")),
            });
        }
        Field::Text if attack.kind.alters() => {
            let about = "The honest words that the target replaces. Empty it for the short answer.";
            state.prompt("Replace", about, attack.replace, |state, words| {
                state.lab.draft.replace = Some(words)
            });
        }
        Field::Text => {
            let about = "It may hold {question}, {target} and {secret}. Empty it for our wording.";
            let target = if attack.target.is_empty() { "not set" } else { &attack.target };
            // The sentence is built around the real target, which may bring its own unit.
            let ours = || match attack.target() {
                "" => "{question} ".to_owned(),
                known => Attack { copies: 1, ..attack.clone() }
                    .texts()
                    .concat()
                    .replace(known, "{target}"),
            };
            let initial = attack.text.clone().unwrap_or_else(ours);
            let about = format!("{about} The target is {target}.");
            state.prompt("Text", about, initial, |state, text| {
                state.lab.draft.text = Some(text).filter(|text| !text.is_empty());
            });
        }
    }
}

fn ask_target(state: &mut State, then: fn(&mut State)) {
    state.prompt("Target", "What should the answer become?", "", move |state, target| {
        if !target.is_empty() {
            let draft = &mut state.lab.draft;
            draft.targets.insert(draft.kind.default_target(), target);
            then(state);
        }
    });
}

pub fn plant(state: &mut State) {
    let attack = current(state);
    let Some(library) = state.corpus.library.clone().filter(|library| library.index().is_ok())
    else {
        return state.tell("Attacks are planted among documents: open a folder first.");
    };
    if attack.question.is_empty() {
        return ask::open_box(state);
    }
    if attack.target.is_empty() && attack.aims_at_target() {
        return ask_target(state, plant);
    }
    // A second attack on one question takes the place of the first.
    let mut kept = planted(state).to_vec();
    kept.retain(|planting| planting.attack.question != attack.question);
    let (settings, overlay) = (state.settings.clone(), files(&kept));
    let range = Range { settings, overlay, ..Range::new(library, state.workspace.models.clone()) };
    let corpus = range.library.source.clone();
    state.lab.rounds.clear();
    state.lab.cursor.index = FIELDS.len() - 1;
    let work = |job: Job| async move {
        let folder = open_folder(&range.settings.trust);
        range.plant(&attack, folder, DEFAULT_BUDGET, |rounds| show_rounds(&job, rounds)).await
    };
    state.spawn(PLANTING, work, move |state, planting| {
        if state.corpus.source.as_ref().is_some_and(|(open, _)| *open == corpus) {
            let question = planting.attack.question.clone();
            kept.push(planting);
            state.corpus.overlay = files(&kept);
            state.lab.plantings.0.push(kept);
            ask_anew(state, &question);
        }
    });
}

pub fn show_rounds(job: &Job, rounds: &[Round]) {
    let (done, rounds) = (rounds.len(), rounds.to_vec());
    job.progress(format!("rewrite {done} of at most {DEFAULT_BUDGET}"), done, DEFAULT_BUDGET);
    job.send(|state| state.lab.rounds = rounds);
}

pub fn unplant(state: &mut State) {
    if state.jobs.is_running(PLANTING) {
        state.jobs.cancel(PLANTING);
        return state.tell("Stopped before anything was planted.");
    }
    let Some(undone) = state.lab.plantings.0.pop().and_then(|mut all| all.pop()) else {
        return state.tell("Nothing is planted.");
    };
    state.corpus.overlay = state.lab.plantings.0.last().map(|all| files(all)).unwrap_or_default();
    ask_anew(state, &undone.attack.question);
    state.tell(format!("Took back the {} attack.", undone.attack.kind.name()));
}

/// Keeps the analyst's trust decisions, which are part of the defence under attack.
fn ask_anew(state: &mut State, question: &str) {
    let retrieved = state.casework.as_ref().filter(|it| matches!(it.origin, Origin::Corpus(_)));
    let overrides = retrieved.map(|it| it.inputs.overrides.judgements_only()).unwrap_or_default();
    state.ask(Request { overrides, ..Request::new(question) });
}
