use ratatui::layout::Rect;

use crate::tui::{Action, Canvas, Pane, State};

pub const PANE: Pane = Pane { title: "Incidents", bindings: &[], hints: &[], update, draw };

fn update(_state: &mut State, _action: Action) {}

fn draw(canvas: &mut Canvas, area: Rect) {
    let inner = canvas.panel(area, PANE.title);
    canvas.placeholder(inner, "Not built yet.");
}

/// A file holds several incidents.
pub fn open(state: &mut State, incidents: verirag::case::Incidents) {
    let items = incidents.entries().iter().map(|it| (it.question.raw().into(), String::new()));
    state.choose("Incidents", "", items.collect(), move |state, chosen| {
        match incidents.get(chosen) {
            Ok(incident) => super::update::open::incident(state, incident),
            Err(error) => state.fail(error),
        }
    });
}
