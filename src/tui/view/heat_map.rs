//! How pairs of passages interact, as a triangle of cells.

use ratatui::layout::Rect;
use verirag::findings::{Findings, Pair, Removal, RemovalKind};

use crate::tui::{
    Action, Canvas, Motion,
    widgets::{Line, count, fraction, pad, span},
};

const CELL: u16 = 4;
const LABEL: u16 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Term,
    Interaction,
}

/// With its frame, in a column of `room` rows. Cells are twice as tall where there is plenty.
pub fn height(findings: &Findings, room: u16) -> u16 {
    let sides = findings.passages.len().saturating_sub(1) as u16;
    match sides * 2 + 3 {
        _ if findings.attribution.pairs.is_empty() => 0,
        tall if tall <= room * 2 / 5 => tall,
        _ => (sides + 3).max(5),
    }
}

/// Both measures if they fit. Otherwise the pair term, unless it is blind here, as it is to
/// three passages that cover for each other; or else the `other` one.
pub fn draw(
    canvas: &mut Canvas,
    area: Rect,
    findings: &Findings,
    selected: Option<&Removal>,
    other: bool,
) {
    let needed = LABEL + CELL * findings.passages.len().saturating_sub(1) as u16 + 4;
    if area.width >= needed.max(24) * 2 {
        let left = Rect { width: area.width / 2, ..area };
        let right = Rect { x: left.right(), width: area.width - left.width, ..area };
        triangle(canvas, left, findings, selected, Measure::Term);
        return triangle(canvas, right, findings, selected, Measure::Interaction);
    }
    let pairs = &findings.attribution.pairs;
    let shows =
        |value: fn(&Pair) -> Option<f32>| pairs.iter().filter_map(value).any(|v| v.abs() >= 0.05);
    let blind = !shows(|pair| pair.term) && shows(|pair| pair.interaction);
    let measure = if blind == other { Measure::Term } else { Measure::Interaction };
    triangle(canvas, area, findings, selected, measure);
}

fn triangle(
    canvas: &mut Canvas,
    area: Rect,
    findings: &Findings,
    selected: Option<&Removal>,
    measure: Measure,
) {
    let theme = canvas.theme;
    let title = if measure == Measure::Term { "Pair term" } else { "Interaction index" };
    let inner = canvas.panel(area, title);
    let sides = findings.passages.len().saturating_sub(1);
    let room = inner.width.saturating_sub(LABEL);
    let (rows, columns) = (usize::from(inner.height.saturating_sub(1)), usize::from(room / CELL));
    if rows == 0 || columns == 0 {
        return;
    }
    let tall = if rows >= sides * 2 { 2 } else { 1 };
    let cell = (room / sides.max(1) as u16).clamp(CELL, 7);
    let chosen = selected.map_or(&[][..], |removal| &removal.passages);
    // With many passages, a window follows the selection.
    let start = |focus: Option<&usize>, size| focus.map_or(0, |at| (at + 1).saturating_sub(size));
    let top = start(chosen.last(), rows).max(1);
    let left = start(chosen.first(), columns).min(sides.saturating_sub(columns));
    let down = top..(sides + 1).min(top + rows);
    let across = left..(down.end - 1).min(left + columns);
    let label = |index: usize| {
        span(
            format!("#{}", index + 1),
            if chosen.contains(&index) { theme.key } else { theme.muted },
        )
    };
    let place = |column: usize, row: usize| {
        let (x, y) = (LABEL + cell * (column - left) as u16, (row - top) as u16 * tall);
        Rect::new(inner.x + x, inner.y + y, cell, 1)
    };
    for column in across.clone() {
        canvas.line(place(column, top + down.len()), Line::from(label(column)).centered());
    }
    for row in down.clone() {
        canvas.line(Rect { x: inner.x, width: LABEL, ..place(left, row) }, label(row));
    }
    let attribution = &findings.attribution;
    for pair in
        attribution.pairs.iter().filter(|p| across.contains(&p.first) && down.contains(&p.second))
    {
        let value = if measure == Measure::Term { pair.term } else { pair.interaction };
        let (text, style) = match value {
            None => ("?".into(), theme.muted),
            Some(v) if v.abs() < 0.05 => ("·".into(), theme.muted),
            Some(v @ ..0.0) => (fraction(v), theme.heat_negative),
            Some(v @ 0.45..) => (fraction(v), theme.heat_high),
            Some(v @ 0.15..) => (fraction(v), theme.heat_mid),
            Some(v) => (fraction(v), theme.heat_low),
        };
        let both = [pair.first, pair.second];
        let (text, style) = match (chosen == both, text.chars().count()) {
            (true, 1) => (format!("[{text}]"), theme.key),
            (true, _) => (text, style.underlined()),
            (false, _) => (text, style),
        };
        let area = place(pair.first, pair.second);
        let area = Rect { width: cell - u16::from(cell > CELL), ..area };
        canvas.line(area, pad(Line::from(text).centered(), area.width.into()).style(style));
        let is_it = |it: &Removal| it.kind == RemovalKind::Pair && it.passages == both;
        if let Some(row) = attribution.removals.iter().position(is_it) {
            canvas.on_click(area, Action::Move(Motion::To(row)));
        }
    }
    let note = match sides - down.len() {
        0 => "above 0: cover for each other".to_owned(),
        hidden => format!("{} not shown", count(hidden, "row")),
    };
    canvas.footnote(inner, span(note, theme.muted));
}
