//! Tab 6: a slider for every weight, and what moving one does to labelled cases.

mod cases;
mod features;
mod figures;
mod fitted;
mod view;

use std::sync::Arc;

use verirag::{
    case::write_file,
    models::Results,
    settings::{KNOBS, Knob, Weights},
    text::Text,
};

use super::{
    Binding, Casework, Motion, Pane, State,
    state::{Dialog, Effect},
    update::save,
    widgets::Cursor,
};
use crate::{
    lab::tuning::{Bench, Score},
    tui,
};

pub use cases::come_back;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// A small step, upwards or not.
    Fine(bool),
    /// A click on this share of a slider.
    Drag(usize, f32),
    Type,
    Undo,
    Reset,
    Compare,
    Fit,
    Features,
    Save,
    Load,
    /// Moves in the list of cases.
    Case(Motion),
}

const fn own(action: Action) -> tui::Action {
    tui::Action::Weights(action)
}

#[rustfmt::skip]
pub const PANE: Pane = Pane {
    title: "Weights",
    bindings: &[
        Binding::new("a_little_less", &[","], own(Action::Fine(false)), "lower it a little"),
        Binding::new("a_little_more", &["."], own(Action::Fine(true)), "raise it a little"),
        Binding::new("type_weight", &["="], own(Action::Type), "type its value"),
        Binding::new("undo_weights", &["u"], own(Action::Undo), "undo the last change"),
        Binding::new("reset_weights", &["Z"], own(Action::Reset), "reset all weights"),
        Binding::new("compare_preset", &["P"], own(Action::Compare), "compare with a preset or file"),
        Binding::new("load_cases", &["L"], own(Action::Load), "load labelled cases"),
        Binding::new("fit", &["f"], own(Action::Fit), "fit weights to the cases"),
        Binding::new("features", &["F"], own(Action::Features), "each feature's inputs and hits"),
        Binding::new("save_weights", &["S"], own(Action::Save), "save the weights as TOML"),
        Binding::new("previous_case", &["["], own(Action::Case(Motion::Up)), "previous case in the list"),
        Binding::new("next_case", &["]"], own(Action::Case(Motion::Down)), "next case in the list"),
    ],
    hints: &[
        (tui::Action::Move(Motion::Right), "raise"),
        (own(Action::Load), "cases"),
        (own(Action::Fit), "fit"),
        (own(Action::Features), "features"),
        (own(Action::Compare), "compare"),
        (own(Action::Reset), "reset"),
        (own(Action::Save), "save"),
        (own(Action::Undo), "undo"),
        (own(Action::Type), "type"),
        (own(Action::Fine(true)), "fine step"),
    ],
    update,
    draw: view::draw,
};

#[derive(Default)]
pub struct Tuner {
    slider: Cursor,
    case: Cursor,
    /// The weights before each change. Steps on one slider in a row are one change.
    undo: Vec<Weights>,
    sliding: Option<usize>,
    /// While it is set, this stands in for the weights before the last change.
    preset: Option<Named>,
    /// Those that are in a file.
    kept: Vec<Weights>,
    bench: Arc<Bench>,
    /// The replies behind the cases, for judging them again under other thresholds.
    replies: Arc<tokio::sync::Mutex<Results>>,
    /// The weights under which they are being judged again.
    awaited: Option<Weights>,
    /// Where the cases came from.
    name: String,
    now: Option<Scored>,
    before: Option<Scored>,
    /// What was on screen, with its title, before a case of the list was opened.
    put_aside: Option<(Casework, Text)>,
}

type Named = (String, Weights);

struct Scored {
    weights: Weights,
    score: Score,
}

impl Tuner {
    /// What the present weights are compared with.
    fn reference(&self) -> Option<&Weights> {
        self.preset.as_ref().map(|(_, weights)| weights).or(self.undo.last())
    }
}

fn update(state: &mut State, action: tui::Action) {
    let selected = state.tuner.slider.index;
    let step = step(&KNOBS[selected]);
    match action {
        tui::Action::Move(Motion::Left) => nudge(state, -step),
        tui::Action::Move(Motion::Right) => nudge(state, step),
        tui::Action::Move(motion) => state.tuner.slider.go(motion, KNOBS.len()),
        tui::Action::Open => cases::open(state),
        tui::Action::Copy => {
            let toml = state.current_settings().weights.to_toml();
            state.copy("the weights", &toml.into());
        }
        tui::Action::Weights(action) => match action {
            Action::Fine(up) => nudge(state, if up { step } else { -step } / 5.0),
            Action::Drag(slider, share) => {
                state.tuner.slider.index = slider;
                let (max, step) = (KNOBS[slider].max, self::step(&KNOBS[slider]));
                slide(state, ((share * max / step).round() * step).min(max));
            }
            Action::Type => type_value(state, KNOBS[selected]),
            Action::Undo => undo(state),
            Action::Reset => reset(state),
            Action::Compare => compare(state),
            Action::Fit => cases::fit(state),
            Action::Features => state.page("Features", 110, features::lines),
            Action::Save => save_toml(state, |_| ()),
            Action::Load => cases::choose(state),
            Action::Case(motion) => cases::select(state, motion),
        },
        _ => {}
    }
    cases::rescore(state);
}

fn step(knob: &Knob) -> f32 {
    match knob.max {
        ..=2.0 => 0.05,
        ..=15.0 => 0.25,
        _ => 1.0,
    }
}

fn nudge(state: &mut State, by: f32) {
    let knob = KNOBS[state.tuner.slider.index];
    let value = state.current_settings().weights[knob.id] + by;
    slide(state, value.clamp(0.0, knob.max));
}

/// Sets the selected weight.
fn slide(state: &mut State, value: f32) {
    let (slider, before) = (state.tuner.slider.index, state.current_settings().weights.clone());
    let mut after = before.clone();
    // Sums of steps must not end up as 0.30000001 in a saved file.
    if let Err(error) = after.set(KNOBS[slider].key, (value * 1e4).round() / 1e4 + 0.0) {
        return state.fail(error);
    }
    if after != before {
        if state.tuner.sliding.replace(slider) != Some(slider) {
            state.tuner.undo.push(before);
        }
        apply(state, after);
    }
}

/// Sets all the weights, as one change.
fn replace(state: &mut State, weights: Weights) {
    let before = state.current_settings().weights.clone();
    state.tuner.undo.push(before);
    state.tuner.sliding = None;
    apply(state, weights);
}

fn apply(state: &mut State, weights: Weights) {
    state.edit_settings(|settings| settings.weights = weights.clone());
    state.tuner.case = Cursor::default();
    cases::rescore(state);
}

fn undo(state: &mut State) {
    state.tuner.sliding = None;
    match state.tuner.undo.pop() {
        Some(weights) => apply(state, weights),
        None => state.tell("No weight has been changed."),
    }
}

fn type_value(state: &mut State, knob: Knob) {
    let about = format!("From 0 to {}: {}.", knob.max, knob.about);
    state.prompt(knob.key, about, "", |state, typed| match typed.parse() {
        Ok(value) => slide(state, value),
        Err(_) => state.tell(format!("“{typed}” is not a number; write one such as 0.25.")),
    });
}

fn presets() -> Vec<Named> {
    let load = |name: &str| Some((name.into(), Weights::preset(name).ok()?));
    Weights::PRESETS.into_iter().filter_map(load).collect()
}

/// Offers these weights, and any saved ones.
fn choose(
    state: &mut State,
    title: &'static str,
    options: Vec<Named>,
    then: fn(&mut State, Named),
) {
    let names = options.iter().map(|(name, _)| name.as_str()).chain(["from a file…"]);
    let items = names.map(|name| (name.to_owned(), String::new())).collect();
    state.choose(title, "", items, move |state, chosen| match options.get(chosen) {
        Some(named) => then(state, named.clone()),
        None => state.prompt_path(
            title,
            "A file of saved weights:",
            "weights.toml",
            move |state, typed| {
                let Some(path) = save::typed_path(&typed) else { return };
                let read = move |_| Weights::preset(&path.display().to_string());
                state.spawn_blocking("reading the weights", read, move |state, weights| {
                    weights.ignored().into_iter().for_each(|notice| state.tell(notice));
                    state.tuner.kept.push(weights.clone());
                    then(state, (typed, weights));
                });
            },
        ),
    });
}

fn reset(state: &mut State) {
    let mut options = vec![("as configured".into(), state.workspace.settings.weights.clone())];
    options.extend(presets());
    choose(state, "Reset the weights", options, |state, (_, weights)| replace(state, weights));
}

fn compare(state: &mut State) {
    if state.tuner.preset.take().is_some() {
        return state.tell("Comparing with the weights before the last change again.");
    }
    choose(state, "Compare with", presets(), |state, preset| {
        state.tuner.preset = Some(preset);
        cases::rescore(state);
    });
}

/// `then` runs once the file is written.
fn save_toml(state: &mut State, then: fn(&mut State)) {
    let weights = state.current_settings().weights.clone();
    let about = "Use the file with --preset, or copy its tables into your configuration.";
    save::ask_path(
        state,
        "Save the weights",
        about,
        "weights.toml",
        move |state, path, overwrite| {
            let (toml, saved) = (weights.to_toml(), format!("Saved {}", path.display()));
            state.write(
                move || write_file(&path, &toml, overwrite),
                move |state, ()| {
                    state.tuner.kept.push(weights);
                    state.tell(saved);
                    then(state);
                },
            );
        },
    );
}

/// Asks first if quitting would lose tuned weights, and says whether it did. Quitting again while
/// it asks goes through.
pub fn delays_quitting(state: &mut State) -> bool {
    const TITLE: &str = "Unsaved weights";
    let (weights, tuner) = (&state.settings.weights, &state.tuner);
    let at_hand = *weights == state.workspace.settings.weights
        || tuner.kept.contains(weights)
        || presets().iter().any(|(_, preset)| preset == weights);
    if at_hand
        || matches!(&state.window.dialog, Some(Dialog::Choice { title, .. }) if title == TITLE)
    {
        return false;
    }
    let quit = |state: &mut State| state.effects.push(Effect::End(Ok(())));
    let items = ["Save them and quit", "Quit without them"].map(|it| (it.into(), String::new()));
    let about = "The weights that you changed are in no file.";
    state.choose(TITLE, about, items.into(), move |state, chosen| match chosen {
        0 => {
            // A case on screen may have brought other weights.
            let tuned = state.settings.weights.clone();
            apply(state, tuned);
            save_toml(state, quit);
        }
        _ => quit(state),
    });
    true
}
