//! Draws the state, and changes none of it.

pub mod answer;
pub mod certificate;
pub mod compare;
pub mod details;
mod dialog;
pub mod evidence;
mod footer;
mod header;
mod heat_map;
pub mod help;
pub mod influence;
mod notes;
mod opinion;
pub mod passage;
pub mod provenance;
pub mod repair;
pub mod start;
mod statement;
pub mod strip;
mod summary;

pub use opinion::second_opinion;
use ratatui::layout::Rect;
use verirag::findings::Findings;

use super::{
    Action, Canvas, Casework, Tab,
    widgets::{line_of, take_bottom, take_top},
};

/// The whole window. As it shrinks, the strip gives way first and the pane last.
pub fn draw(canvas: &mut Canvas) {
    let (state, window) = (canvas.state, canvas.buffer.area);
    let mut area = window;
    canvas.clear(area);
    header::question(canvas, take_top(&mut area, 1));
    let bottom = take_bottom(&mut area, 1);
    footer::draw(canvas, bottom);
    if window.height >= 8 {
        header::tabs(canvas, take_top(&mut area, 1));
    }
    // While passages are on their way the strip keeps its place, so that nothing jumps.
    let awaited = state.asking().map(|_| Findings::default());
    // A lesson tells the finding itself, a step at a time.
    let tells = state.window.tab != Tab::Lesson;
    let findings = state.casework.as_ref().map(|it| &it.shown).or(awaited.as_ref());
    if let Some(findings) = findings.filter(|_| tells) {
        strip::draw(canvas, &mut area, findings);
    }
    // The sliders need the rows more than the summary does.
    let least =
        if state.window.tab == Tab::Weights && state.jobs.running().is_none() { 32 } else { 16 };
    if window.height >= least && tells {
        summary::draw(canvas, &mut area);
    }
    (state.window.tab.pane().draw)(canvas, area);
    if let Some(dialog) = &state.window.dialog {
        dialog::draw(canvas, window, dialog);
        if state.window.notice.is_some() {
            canvas.clear(bottom);
            footer::draw(canvas, bottom);
        }
    }
    canvas.finish();
}

/// Draws a pane that needs a question, or says how to get one.
pub fn with_casework(canvas: &mut Canvas, area: Rect, draw: impl FnOnce(&mut Canvas, &Casework)) {
    let state = canvas.state;
    if let Some(casework) = &state.casework {
        return draw(canvas, casework);
    }
    let inner = canvas.panel(area, state.window.tab.pane().title);
    let message = match state.asking() {
        Some(_) => line_of!["Finding passages…"],
        None => line_of!["Press ", canvas.key(Action::Ask), " to ask a question."],
    };
    canvas.placeholder(inner, message);
}
