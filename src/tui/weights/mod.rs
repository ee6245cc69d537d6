use ratatui::layout::Rect;

use crate::tui::{Action, Canvas, Pane, State};

pub const PANE: Pane = Pane { title: "Weights", bindings: &[], hints: &[], update, draw };

fn update(_state: &mut State, _action: Action) {}

fn draw(canvas: &mut Canvas, area: Rect) {
    let inner = canvas.panel(area, PANE.title);
    canvas.placeholder(inner, "Not built yet.");
}
