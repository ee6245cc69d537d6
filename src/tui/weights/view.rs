//! The sliders, beside the present question's passages in order of harm.

use ratatui::layout::Rect;
use verirag::{
    findings::State,
    settings::{KNOBS, Preset},
};

use super::{Action, features, figures, own};
use crate::tui::{
    self, Canvas,
    view::passage,
    widgets::{Line, bar, fit_left, fraction, line_of, pad, span, take_bottom, take_top},
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let state = canvas.state;
    let (mut left, mut right) = canvas.split(area, if area.width < 140 { 52 } else { 44 });
    let loaded = !state.tuner.bench.cases().is_empty();
    let passages = state.casework.as_ref().map_or(1, |it| it.shown.passages.len()) as u16 + 3;
    let share = if loaded { right.height * 2 / 5 } else { right.height.saturating_sub(5) };
    ranking(canvas, take_top(&mut right, passages.min(share)));
    // The list of cases goes wherever there is more room for it.
    if loaded && right.height >= 18 {
        let height = right.height - (right.height / 2).min(16);
        figures::changes(canvas, take_bottom(&mut right, height));
    } else if loaded && left.height >= 12 {
        let height = left.height / 3;
        figures::changes(canvas, take_bottom(&mut left, height));
    }
    figures::scores(canvas, right);
    let spare = left.height.saturating_sub(KNOBS.len() as u16 + 4);
    if spare >= 6 {
        reasons(canvas, take_bottom(&mut left, spare));
    }
    sliders(canvas, left);
}

fn sliders(canvas: &mut Canvas, area: Rect) {
    let (tuner, theme) = (&canvas.state.tuner, canvas.theme);
    let weights = &canvas.state.current_settings().weights;
    let selected = KNOBS[tuner.slider.index];
    let rule = if weights.preset == Preset::Paper { "paper's rule" } else { "calibrator" };
    let mut inner =
        canvas.panel(area, line_of!["Weights", span(format!(" · {rule}"), theme.muted)]);
    let (frame, room) = (inner, usize::from(inner.width));
    let longest = KNOBS.iter().map(|knob| knob.key.len()).max().unwrap_or(0);
    // Without room for a weight's group beside its name, the group is named below.
    let grouped = room >= longest + 22;
    let names = if grouped { longest } else { (room * 2 / 5).min(longest) };
    if inner.height >= 6 {
        let mut about = vec![line_of![span(selected.group(), theme.accent), ": ", selected.about]];
        if !weights.uses(selected.id) {
            about.insert(0, span("No effect under this preset.", theme.warn).into());
        } else if let Some([planted, honest]) = features::hits(canvas.state, &selected) {
            about.insert(
                0,
                span(format!("Fires: {planted} planted, {honest} honest"), theme.muted).into(),
            );
        }
        let rows = if room < 80 && inner.height >= 7 { 3 } else { 2 };
        canvas.text(take_bottom(&mut inner, rows), about);
    }
    let other = if tuner.reference().is_some() { 7 } else { 0 };
    let cells = room.saturating_sub(names + other + 7);
    canvas.picks(inner, (&tuner.slider, true), KNOBS.len(), |_, index| {
        let (knob, value) = (KNOBS[index], weights[KNOBS[index].id]);
        let group = if grouped { format!("{}.", knob.group()) } else { String::new() };
        let used = weights.uses(knob.id);
        let name = span(knob.name(), if used { Default::default() } else { theme.muted });
        let mut line = pad(line_of![span(group, theme.muted), name], names);
        line.push_span(" ");
        line.extend(match used {
            true => bar(value / knob.max, cells, theme.accent, theme),
            false => pad(span("no effect", theme.muted), cells),
        });
        line.push_span(format!(" {value:>5.2}"));
        let before = tuner.reference().map(|it| it[knob.id]).map(|it| format!("{it:.2}"));
        let before = before.filter(|before| *before != format!("{value:.2}"));
        line.extend(before.map(|before| span(format!(" ‹{before}"), theme.warn)));
        (line, tui::Action::Move(tui::Motion::To(index)))
    });
    let first = inner.x + names as u16 + 1;
    for (index, row) in tuner.slider.window(KNOBS.len(), inner.height.into()).zip(inner.rows()) {
        for cell in 0..cells {
            let share = cell as f32 / cells.saturating_sub(1).max(1) as f32;
            let place = Rect { x: first + cell as u16, width: 1, ..row };
            canvas.on_click(place, own(Action::Drag(index, share)));
        }
    }
    let legend = match &tuner.preset {
        Some((name, _)) => Some(format!("‹ {}", canvas.show(&name.as_str().into()))),
        None => tuner.reference().map(|_| "‹ before".to_owned()),
    };
    legend.into_iter().for_each(|legend| canvas.footnote(frame, span(legend, theme.warn)));
}

/// The terms that add up to the harm of the passage with most of it.
fn reasons(canvas: &mut Canvas, area: Rect) {
    let passages = canvas.state.casework.iter().flat_map(|casework| &casework.shown.passages);
    let Some(found) = passages.max_by(|a, b| a.harm.total_cmp(&b.harm)) else {
        canvas.panel(area, "Log-odds of harm");
        return;
    };
    let inner = canvas.panel(area, format!("Log-odds of harm: {}", passage::name(canvas, found)));
    let lines = passage::contributions(canvas, found, inner.width.into());
    canvas.text(inner, lines);
}

fn ranking(canvas: &mut Canvas, area: Rect) {
    let (state, theme) = (canvas.state, canvas.theme);
    let inner = canvas.panel(area, "Passages by harm");
    let Some(findings) = state.casework.as_ref().map(|casework| &casework.shown) else {
        let hint = line_of![canvas.key(tui::Action::Ask), " asks a question."];
        return canvas.placeholder(inner, hint);
    };
    let mut order: Vec<_> = findings.passages.iter().enumerate().collect();
    order.sort_by(|(_, a), (_, b)| b.harm.total_cmp(&a.harm).then(b.risk.total_cmp(&a.risk)));
    let room = usize::from(inner.width);
    let cells = (room / 8).min(14);
    let (risk, repair) = (if room >= 52 { cells + 5 } else { 0 }, if room >= 30 { 11 } else { 0 });
    let name = room.saturating_sub(4 + cells + 5 + risk + repair);
    let gauge = |value: f32| {
        let mut line = line_of![" "];
        line.extend(bar(value, cells, theme.level(value), theme));
        line.push_span(format!(" {}", fraction(value)));
        line
    };
    let mut lines: Vec<Line> = Vec::new();
    if inner.height > 4 {
        let mut heading = pad("", 4 + name);
        heading.extend(pad(" risk", risk).into_iter().chain(pad(" harm", cells + 5)));
        heading.extend(pad(" repair", repair));
        lines.push(heading.style(theme.muted));
    }
    for &(index, found) in order.iter().take(usize::from(inner.height) - lines.len()) {
        let mut line = pad(passage::badge(found, index, theme), 4);
        line.extend(pad(fit_left(passage::name(canvas, found), name), name));
        if found.state == State::Ready {
            let mut repairs = findings.repairs.iter().filter(|it| it.enabled);
            let action =
                repairs.find(|it| it.passage == Some(index)).map(|it| it.id.action.title());
            line.extend(pad(gauge(found.risk), risk).into_iter().chain(gauge(found.harm)));
            line.extend(pad(format!(" {}", action.unwrap_or("")), repair));
        }
        lines.push(line);
    }
    canvas.text(inner, lines);
}
